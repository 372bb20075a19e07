import { closeSync, fsyncSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readDescription } from './description';
import { ggufHeader, padding } from './header';
import { type PlannedTensor, planTensors, spareOutliers } from './llama-tensors';
import { packedBytes, quantize } from './quantize';
import { readTensorIndex, readValues, valueCount } from './safetensors';

const ROWS_AT_ONCE = 64;

/** Writes a folder of safetensors as a GGUF file, a tensor at a time. Blocks its thread. */
export function convert(
  folder: string,
  target: string,
  onTensor: (done: number, total: number) => void,
): void {
  const description = readDescription(folder);
  withFile(join(folder, 'model.safetensors'), 'r', (source) => {
    const planned = planTensors(description.config, readTensorIndex(source));
    const tensors = spareOutliers(planned, (tensor) => largestWeight(source, tensor));
    const header = ggufHeader(description, tensors);
    withFile(target, 'w', (out) => {
      writeFileSync(out, header);
      tensors.forEach((tensor, index) => {
        writeTensor(source, out, tensor);
        onTensor(index + 1, tensors.length);
      });
      fsyncSync(out);
    });
  });
}

function largestWeight(source: number, tensor: PlannedTensor): number {
  const values = readValues(source, tensor, 0, valueCount(tensor.shape));
  let largest = 0;
  for (let i = 0; i < values.length; i++) largest = Math.max(largest, Math.abs(values[i]!));
  return largest;
}

function writeTensor(source: number, out: number, tensor: PlannedTensor): void {
  const total = valueCount(tensor.shape);
  const columns = tensor.shape.at(-1) ?? total;
  const stride = columns * (tensor.headRows ?? ROWS_AT_ONCE);
  for (let first = 0; first < total; first += stride) {
    const rows = readValues(source, tensor, first, Math.min(stride, total - first));
    const ordered = tensor.headRows ? interleaveHalves(rows, columns) : rows;
    writeFileSync(out, quantize(tensor.type, ordered));
  }
  writeFileSync(out, padding(packedBytes(tensor.type, total)));
}

/** Transformers rotates a head's row i with row i + half; llama.cpp rotates neighbours. */
function interleaveHalves(head: Float32Array, columns: number): Float32Array {
  const out = new Float32Array(head.length);
  const half = head.length / columns / 2;
  for (let row = 0; row < half * 2; row++) {
    const from = ((row >> 1) + (row & 1) * half) * columns;
    out.set(head.subarray(from, from + columns), row * columns);
  }
  return out;
}

function withFile(path: string, flags: string, use: (fd: number) => void): void {
  const fd = openSync(path, flags);
  try {
    use(fd);
  } finally {
    closeSync(fd);
  }
}
