import { fstatSync, readSync } from 'node:fs';
import { z } from 'zod';
import { PermanentError } from '../../domain/errors';
import { notConvertible } from './unsupported';

export interface StoredTensor {
  shape: number[];
  /** Where its BF16 values start in the file. */
  offset: number;
}

const MAX_HEADER_BYTES = 100_000_000;
const count = z.int().nonnegative();
const entries = z.record(
  z.string(),
  z.object({ dtype: z.string(), shape: z.array(count), data_offsets: z.tuple([count, count]) }),
);

export function valueCount(shape: number[]): number {
  return shape.reduce((product, size) => product * size, 1);
}

/** A safetensors file is an 8-byte length, a JSON index of that length, then the values. */
export function readTensorIndex(fd: number): Map<string, StoredTensor> {
  const fileBytes = fstatSync(fd).size;
  const headerBytes = Number(read(fd, 0, 8).readBigUInt64LE());
  if (headerBytes > Math.min(MAX_HEADER_BYTES, fileBytes)) throw damaged();
  const tensors = new Map<string, StoredTensor>();
  for (const [name, entry] of Object.entries(parseIndex(read(fd, 8, headerBytes)))) {
    if (entry.dtype !== 'BF16') throw notConvertible(`its weights are ${entry.dtype}, not BF16`);
    const [start, end] = entry.data_offsets;
    if (end - start !== valueCount(entry.shape) * 2) throw damaged();
    if (8 + headerBytes + end > fileBytes) throw damaged();
    tensors.set(name, { shape: entry.shape, offset: 8 + headerBytes + start });
  }
  return tensors;
}

export function readValues(
  fd: number,
  tensor: StoredTensor,
  first: number,
  length: number,
): Float32Array {
  const bytes = read(fd, tensor.offset + first * 2, length * 2);
  const halves = new Uint16Array(bytes.buffer, bytes.byteOffset, length);
  // BF16 is the upper half of a float.
  const bits = new Uint32Array(length);
  for (let i = 0; i < length; i++) bits[i] = halves[i]! << 16;
  return new Float32Array(bits.buffer);
}

function parseIndex(header: Buffer): z.infer<typeof entries> {
  try {
    const { __metadata__, ...index } = JSON.parse(header.toString()) as Record<string, unknown>;
    return entries.parse(index);
  } catch {
    throw damaged();
  }
}

function read(fd: number, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  for (let done = 0; done < length;) {
    const got = readSync(fd, bytes, done, length - done, position + done);
    if (got === 0) throw damaged();
    done += got;
  }
  return bytes;
}

function damaged(): PermanentError {
  return new PermanentError('model.safetensors is damaged or incomplete. Download it again.');
}
