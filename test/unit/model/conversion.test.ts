import { mkdtempSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gguf } from '@huggingface/gguf';
import { convert } from '../../../src/model/gguf/convert';
import { fromHalf, toHalf } from '../../../src/model/gguf/quantize';
import { spareOutliers } from '../../../src/model/gguf/llama-tensors';
import { Q4_K, Q8_0, quantize } from '../../../src/model/gguf/quantize';
import { HEAD_ROWS, tinyModel, WIDTH } from './fixtures';

let folder: string;
beforeEach(() => (folder = mkdtempSync(join(tmpdir(), 'sparc-gguf-'))));
afterEach(() => rmSync(folder, { recursive: true }));

const run = () => convert(folder, join(folder, 'out.gguf'), () => undefined);

/** Reads one value of a tensor, as ggml lays its types out. */
function valueAt(type: number, data: Buffer, index: number) {
  if (type === 0) return data.readFloatLE(index * 4);
  if (type === 8) {
    const block = data.subarray((index >> 5) * 34);
    return fromHalf(block.readUInt16LE()) * block.readInt8(2 + (index & 31));
  }
  const block = data.subarray((index >> 8) * 144);
  const group = (index >> 5) & 7;
  const scale = (first: number, shift: number) =>
    group < 4
      ? block[first + group] & 63
      : ((block[8 + group] >> shift) & 15) + (block[first + group - 4] >> 6) * 16;
  const level = (block[16 + (group >> 1) * 32 + (index & 31)] >> (group % 2 ? 4 : 0)) & 15;
  return (
    fromHalf(block.readUInt16LE(0)) * scale(4, 0) * level -
    fromHalf(block.readUInt16LE(2)) * scale(8, 4)
  );
}

function relativeError(type: number, data: Buffer, expected: number[]) {
  const squares = (values: number[]) => values.reduce((sum, value) => sum + value ** 2, 0);
  const errors = expected.map((value, at) => valueAt(type, data, at) - value);
  return Math.sqrt(squares(errors) / squares(expected));
}

test('each tensor keeps its values, with the heads of Q and K interleaved', async () => {
  const { values, writeTo } = tinyModel();
  writeTo(folder);
  run();
  const file = readFileSync(join(folder, 'out.gguf'));
  const { metadata, tensorInfos, tensorDataOffset } = await gguf('http://file.invalid/out.gguf', {
    fetch: async () => new Response(file),
  });
  expect(metadata).toMatchObject({
    'llama.attention.head_count_kv': 2,
    'tokenizer.ggml.merges': ['@ @'],
    'tokenizer.ggml.add_bos_token': false,
  });

  const rowsOf = (name: string) =>
    Array.from({ length: values[name].length / WIDTH }, (_, row) => [
      ...values[name].subarray(row * WIDTH, (row + 1) * WIDTH),
    ]);
  const interleaved = (rows: number[][]) =>
    rows.flatMap((row, at) =>
      at % HEAD_ROWS < HEAD_ROWS / 2 ? [row, rows[at + HEAD_ROWS / 2]] : [],
    );
  for (const [name, type, rows, tolerance] of [
    ['token_embd', 8, rowsOf('embed_tokens'), 0.01],
    ['output_norm', 0, rowsOf('norm'), 0],
    ['blk.0.attn_q', 12, interleaved(rowsOf('layers.0.self_attn.q_proj')), 0.08],
    ['blk.0.attn_k', 12, interleaved(rowsOf('layers.0.self_attn.k_proj')), 0.08],
    ['blk.0.attn_v', 8, rowsOf('layers.0.self_attn.v_proj'), 0.01],
    ['blk.0.ffn_up', 12, rowsOf('layers.0.mlp.up_proj'), 0.08],
    ['blk.0.ffn_down', 8, rowsOf('layers.0.mlp.down_proj'), 0.01],
  ] as const) {
    const info = tensorInfos.find((tensor) => tensor.name === `${name}.weight`)!;
    const data = file.subarray(Number(tensorDataOffset + info.offset));
    expect([name, info.dtype]).toEqual([name, type]);
    expect(relativeError(type, data, rows.flat())).toBeLessThanOrEqual(tolerance);
  }
});

test('the down projection with the largest weight is not rounded to 4 bits', () => {
  const names = ['0.ffn_down', '1.ffn_down', '2.ffn_down', '3.ffn_down', '3.ffn_up'];
  const tensors = names.map((name, offset) => ({
    name: `blk.${name}.weight`,
    type: Q4_K,
    shape: [],
    offset,
  }));
  const planned = spareOutliers(tensors, ({ offset }) => [1, 2, 9, 3, 10][offset]);
  expect(planned.map(({ type }) => type)).toEqual([Q4_K, Q4_K, Q8_0, Q4_K, Q4_K]);
});

test.each([0, 0.25, -0.25])('a block that is all %d does not divide by zero', (value) => {
  for (const type of [Q8_0, Q4_K]) {
    expect(valueAt(type.id, quantize(type, new Float32Array(256).fill(value)), 200)).toBeCloseTo(
      value,
      2,
    );
  }
});

test('no finite half-precision number changes on a round trip', () => {
  expect([0x3c00, 0xc000, 0x7bff, 1].map(fromHalf)).toEqual([1, -2, 65504, 2 ** -24]);
  const all = Array.from({ length: 0x7c00 }, (_, bits) => bits);
  expect(all.filter((bits) => toHalf(fromHalf(bits)) !== bits)).toEqual([]);
});

test.each([
  [{ tie_word_embeddings: false }, 'BF16'],
  [{ rope_scaling: { rope_type: 'llama3' } }, 'BF16'],
  [{ attention_bias: true }, 'BF16'],
  [{ num_hidden_layers: 2 }, 'BF16'],
  [{ num_key_value_heads: 4 }, 'BF16'],
  [{}, 'F16'],
])('%j in %s is refused, not converted into nonsense', (config, dtype) => {
  tinyModel(config, dtype).writeTo(folder);
  expect(run).toThrow('use a GGUF file');
});

test.each([3, 100, 50_000])('weights cut off at byte %i are called damaged', (size) => {
  tinyModel().writeTo(folder);
  truncateSync(join(folder, 'model.safetensors'), size);
  expect(run).toThrow('damaged or incomplete');
});
