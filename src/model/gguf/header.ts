import {
  GGUFValueType,
  serializeGgufMetadata,
  type GGUFTypedMetadata,
  type MetadataValue,
} from '@huggingface/gguf';
import type { ModelDescription } from './description';
import type { PlannedTensor } from './llama-tensors';
import { packedBytes } from './quantize';
import { valueCount } from './safetensors';
import { notConvertible } from './unsupported';

interface Entry {
  value: MetadataValue;
  type: GGUFValueType;
  subType?: GGUFValueType;
}

const ALIGNMENT = 32;
const TOKEN_TYPE = { normal: 1, control: 3, userDefined: 4, unused: 5 };

const text = (value: string): Entry => ({ value, type: GGUFValueType.STRING });
const whole = (value: number): Entry => ({ value, type: GGUFValueType.UINT32 });
const real = (value: number): Entry => ({ value, type: GGUFValueType.FLOAT32 });
const list = (value: MetadataValue[], subType: GGUFValueType): Entry => ({
  value,
  subType,
  type: GGUFValueType.ARRAY,
});

/** The zeros that follow `bytes` bytes, so that the next tensor is aligned. */
export function padding(bytes: number): Buffer {
  return Buffer.alloc((ALIGNMENT - (bytes % ALIGNMENT)) % ALIGNMENT);
}

/** All of a GGUF file that comes before its first tensor. */
export function ggufHeader(description: ModelDescription, tensors: PlannedTensor[]): Buffer {
  const entries = { ...modelEntries(description), ...tokenizerEntries(description) };
  const metadata = {
    version: whole(3),
    tensor_count: { value: BigInt(tensors.length), type: GGUFValueType.UINT64 },
    ...entries,
  } as GGUFTypedMetadata;
  const parts = [serializeGgufMetadata(metadata, { alignment: 1 })];
  let offset = 0;
  for (const { name, shape, type } of tensors) {
    parts.push(uint64(name.length), Buffer.from(name), uint32(shape.length));
    parts.push(...shape.toReversed().map(uint64), uint32(type.id), uint64(offset));
    offset += packedBytes(type, valueCount(shape));
    offset += padding(offset).length;
  }
  const header = Buffer.concat(parts);
  return Buffer.concat([header, padding(header.length)]);
}

function modelEntries({ config }: ModelDescription): Record<string, Entry> {
  return {
    'general.architecture': text('llama'),
    'general.quantization_version': whole(2),
    'llama.vocab_size': whole(config.vocab_size),
    'llama.block_count': whole(config.num_hidden_layers),
    'llama.context_length': whole(config.max_position_embeddings),
    'llama.embedding_length': whole(config.hidden_size),
    'llama.feed_forward_length': whole(config.intermediate_size),
    'llama.attention.head_count': whole(config.num_attention_heads),
    'llama.attention.head_count_kv': whole(config.num_key_value_heads),
    'llama.attention.layer_norm_rms_epsilon': real(config.rms_norm_eps),
    'llama.rope.freq_base': real(config.rope_theta),
    'llama.rope.dimension_count': whole(config.hidden_size / config.num_attention_heads),
  };
}

function tokenizerEntries({
  config,
  tokenizer,
  chatTemplate,
}: ModelDescription): Record<string, Entry> {
  const tokens = Array.from({ length: config.vocab_size }, (_, id) => `[PAD${id}]`);
  const types = tokens.map(() => TOKEN_TYPE.unused);
  const place = (id: number, token: string, type: number): void => {
    if (id >= tokens.length) throw notConvertible('its tokenizer has more tokens than the model');
    tokens[id] = token;
    types[id] = type;
  };
  for (const [token, id] of Object.entries(tokenizer.model.vocab)) {
    place(id, token, TOKEN_TYPE.normal);
  }
  for (const { id, content, special } of tokenizer.added_tokens) {
    place(id, content, special ? TOKEN_TYPE.control : TOKEN_TYPE.userDefined);
  }
  const merges = tokenizer.model.merges.map((merge) => [merge].flat().join(' '));
  return {
    'tokenizer.ggml.model': text('gpt2'),
    'tokenizer.ggml.pre': text('smollm'),
    'tokenizer.ggml.tokens': list(tokens, GGUFValueType.STRING),
    'tokenizer.ggml.token_type': list(types, GGUFValueType.INT32),
    'tokenizer.ggml.merges': list(merges, GGUFValueType.STRING),
    'tokenizer.ggml.bos_token_id': whole(config.bos_token_id),
    'tokenizer.ggml.eos_token_id': whole(config.eos_token_id),
    'tokenizer.ggml.add_bos_token': { value: false, type: GGUFValueType.BOOL },
    'tokenizer.chat_template': text(chatTemplate),
  };
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32LE(value);
  return bytes;
}

function uint64(value: number): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(BigInt(value));
  return bytes;
}
