import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { codeOf } from '../failure';
import { notConvertible } from './unsupported';

const size = z.int().positive();
const id = z.int().nonnegative();
const off = z.literal(false).optional();

// These schemas are the tested layout, that of SmolLM2. Any other might convert into nonsense.
const configSchema = z.object({
  model_type: z.literal('llama'),
  hidden_act: z.literal('silu'),
  tie_word_embeddings: z.literal(true),
  attention_bias: off,
  mlp_bias: off,
  rope_interleaved: off,
  rope_scaling: z.null().optional(),
  hidden_size: size.multipleOf(32),
  intermediate_size: size.multipleOf(32),
  num_hidden_layers: size.max(1000),
  num_attention_heads: size,
  num_key_value_heads: size,
  max_position_embeddings: size,
  vocab_size: size.max(1_000_000),
  rms_norm_eps: z.number().positive(),
  rope_theta: z.number().positive(),
  bos_token_id: id,
  eos_token_id: id,
});

const tokenizerSchema = z.object({
  normalizer: z.null(),
  pre_tokenizer: z.object({
    pretokenizers: z.tuple([
      z.object({ type: z.literal('Digits'), individual_digits: z.literal(true) }),
      z.object({ type: z.literal('ByteLevel'), add_prefix_space: z.literal(false) }),
    ]),
  }),
  post_processor: z.object({ type: z.literal('ByteLevel') }).nullable(),
  added_tokens: z.array(z.object({ id, content: z.string(), special: z.boolean() })),
  model: z.object({
    type: z.literal('BPE'),
    vocab: z.record(z.string(), id),
    merges: z.array(z.union([z.string(), z.tuple([z.string(), z.string()])])),
  }),
});

const chatSchema = z.object({ chat_template: z.string() });

export type LlamaConfig = z.infer<typeof configSchema>;

export interface ModelDescription {
  config: LlamaConfig;
  tokenizer: z.infer<typeof tokenizerSchema>;
  chatTemplate: string;
}

/** Reads the small files beside the weights, and refuses a layout that is not the tested one. */
export function readDescription(folder: string): ModelDescription {
  return {
    config: readJson(folder, 'config.json', configSchema),
    tokenizer: readJson(folder, 'tokenizer.json', tokenizerSchema),
    chatTemplate: readJson(folder, 'tokenizer_config.json', chatSchema).chat_template,
  };
}

function readJson<T>(folder: string, file: string, schema: z.ZodType<T>): T {
  let json: unknown;
  try {
    json = JSON.parse(readFileSync(join(folder, file), 'utf8').trim());
  } catch (error) {
    throw notConvertible(
      codeOf(error) === 'ENOENT' ? `it has no ${file}` : `${file} is unreadable`,
    );
  }
  const result = schema.safeParse(json);
  if (result.success) return result.data;
  const field = result.error.issues[0]?.path.join('.');
  throw notConvertible(`"${field}" in ${file} differs from SmolLM2's layout, the only one tested`);
}
