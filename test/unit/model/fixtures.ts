import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ModelRequest } from '../../../src/domain/ports/model';

export const silent = { debug() {}, info() {}, warn() {}, error() {} };

export const request = (overrides: Partial<ModelRequest> = {}): ModelRequest => ({
  taskId: 'task-1',
  step: 'green',
  system: 'You write code.',
  prompt: 'Write add(a, b).',
  maxTokens: 100,
  temperature: 0.5,
  ...overrides,
});

export const failureOf = (work: Promise<unknown>): Promise<any> =>
  work.then(
    () => Promise.reject(new Error('It did not fail.')),
    (error) => error,
  );

export async function until(condition: () => unknown) {
  const deadline = Date.now() + 30_000;
  while (!condition()) {
    if (Date.now() > deadline) throw new Error(`Still false: ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}

export const WIDTH = 256;
export const HEAD_ROWS = 64;

const SHAPES = {
  embed_tokens: [260, WIDTH],
  norm: [WIDTH],
  'layers.0.input_layernorm': [WIDTH],
  'layers.0.self_attn.q_proj': [WIDTH, WIDTH],
  'layers.0.self_attn.k_proj': [2 * HEAD_ROWS, WIDTH],
  'layers.0.self_attn.v_proj': [2 * HEAD_ROWS, WIDTH],
  'layers.0.self_attn.o_proj': [WIDTH, WIDTH],
  'layers.0.post_attention_layernorm': [WIDTH],
  'layers.0.mlp.gate_proj': [32, WIDTH],
  'layers.0.mlp.up_proj': [32, WIDTH],
  'layers.0.mlp.down_proj': [WIDTH, 32],
};

/** A one-layer model in SmolLM2's layout, with seeded random weights. */
export function tinyModel(config: object = {}, dtype = 'BF16') {
  let state = 1;
  const random = () => (state = (state * 48271) % 0x7fffffff) / 0x7fffffff;
  const values: Record<string, Float32Array> = {};
  const index: Record<string, object> = { __metadata__: { format: 'pt' } };
  const data: Buffer[] = [];
  let offset = 0;
  for (const [name, shape] of Object.entries(SHAPES)) {
    const length = shape.reduce((a, b) => a * b);
    values[name] = Float32Array.from({ length }, () => (random() + random() + random() - 1.5) / 10);
    const bits = new Uint32Array(values[name].buffer);
    bits.forEach((value, at) => (bits[at] = value & 0xffff0000));
    data.push(Buffer.from(Uint16Array.from(bits, (value) => value >>> 16).buffer));
    index[`model.${name}.weight`] = {
      dtype,
      shape,
      data_offsets: [offset, (offset += length * 2)],
    };
  }
  const header = Buffer.from(JSON.stringify(index));
  const headerLength = Buffer.alloc(8);
  headerLength.writeUInt32LE(header.length);

  const specials = ['<|endoftext|>', '<|im_start|>', '<|im_end|>'];
  let unprintable = 256;
  const bytes = Array.from({ length: 256 }, (_, byte) =>
    String.fromCharCode(/[!-~¡-¬®-ÿ]/.test(String.fromCharCode(byte)) ? byte : unprintable++),
  );
  const json = (value: object) => Buffer.from(JSON.stringify(value));
  const files: Record<string, Buffer> = {
    'model.safetensors': Buffer.concat([headerLength, header, ...data]),
    'config.json': json({
      model_type: 'llama',
      hidden_act: 'silu',
      tie_word_embeddings: true,
      hidden_size: WIDTH,
      intermediate_size: 32,
      num_hidden_layers: 1,
      num_attention_heads: WIDTH / HEAD_ROWS,
      num_key_value_heads: 2,
      max_position_embeddings: 512,
      vocab_size: 260,
      rms_norm_eps: 1e-5,
      rope_theta: 10000,
      bos_token_id: 1,
      eos_token_id: 2,
      ...config,
    }),
    'tokenizer.json': json({
      normalizer: null,
      post_processor: null,
      pre_tokenizer: {
        pretokenizers: [
          { type: 'Digits', individual_digits: true },
          { type: 'ByteLevel', add_prefix_space: false },
        ],
      },
      added_tokens: specials.map((content, id) => ({ id, content, special: true })),
      model: {
        type: 'BPE',
        vocab: Object.fromEntries([...specials, ...bytes, '@@'].map((token, id) => [token, id])),
        merges: [['@', '@']],
      },
    }),
    'tokenizer_config.json': json({
      chat_template:
        "{% for m in messages %}{{ '<|im_start|>' + m['role'] + '\n' + m['content'] + '<|im_end|>\n' }}{% endfor %}" +
        "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}",
    }),
  };
  return {
    values,
    files,
    inRepo: (repo: string) =>
      Object.fromEntries(Object.entries(files).map(([name, file]) => [`${repo}/${name}`, file])),
    writeTo(folder: string) {
      mkdirSync(folder, { recursive: true });
      for (const [name, file] of Object.entries(files)) writeFileSync(join(folder, name), file);
      return folder;
    },
  };
}
