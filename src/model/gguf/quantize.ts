const float = new Float32Array(1);
const floatBits = new Uint32Array(float.buffer);
const LARGEST_HALF = 0x7bff;

/** The bits of the nearest finite IEEE 754 half-precision number. */
export function toHalf(value: number): number {
  const sign = value < 0 ? 0x8000 : 0;
  const size = Math.abs(value);
  if (size < 2 ** -14) return sign | Math.round(size * 2 ** 24);
  float[0] = size;
  const rounded = (floatBits[0]! + 0x1000) >>> 13;
  return sign | Math.min(rounded - ((127 - 15) << 10), LARGEST_HALF);
}

export function fromHalf(bits: number): number {
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  const size = exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25);
  return bits & 0x8000 ? -size : size;
}

/** One of ggml's tensor types: it packs each block of values into a fixed number of bytes. */
export interface TensorType {
  id: number;
  blockValues: number;
  blockBytes: number;
  pack(values: Float32Array, from: number, out: Buffer, at: number): void;
}

export const F32: TensorType = {
  id: 0,
  blockValues: 1,
  blockBytes: 4,
  pack: (values, from, out, at) => void out.writeFloatLE(values[from]!, at),
};

/** A half-precision scale, then 32 signed bytes. */
export const Q8_0: TensorType = {
  id: 8,
  blockValues: 32,
  blockBytes: 34,
  pack(values, from, out, at) {
    let largest = 0;
    for (let i = 0; i < 32; i++) largest = Math.max(largest, Math.abs(values[from + i]!));
    out.writeUInt16LE(toHalf(largest / 127), at);
    const inverse = largest === 0 ? 0 : 127 / largest;
    for (let i = 0; i < 32; i++)
      out[at + 2 + i] = ((values[from + i]! * inverse + 128.5) | 0) - 128;
  },
};

const steps = new Float64Array(8);
const depths = new Float64Array(8);

/**
 * Eight groups of 32 values, each value `step * nibble - depth`. The groups' steps and depths are
 * 6-bit multiples of two half-precision units.
 */
export const Q4_K: TensorType = {
  id: 12,
  blockValues: 256,
  blockBytes: 144,
  pack(values, from, out, at) {
    let largestStep = 0;
    let largestDepth = 0;
    for (let group = 0; group < 8; group++) {
      fitGroup(values, from + group * 32, group);
      largestStep = Math.max(largestStep, steps[group]!);
      largestDepth = Math.max(largestDepth, depths[group]!);
    }
    const stepUnit = writeHalf(largestStep / 63, out, at);
    const depthUnit = writeHalf(largestDepth / 63, out, at + 2);
    for (let group = 0; group < 8; group++) {
      const step = sixBits(steps[group]!, stepUnit);
      const depth = sixBits(depths[group]!, depthUnit);
      writeGroupScales(step, depth, group, out, at + 4);
      const inverse = step === 0 ? 0 : 1 / (step * stepUnit);
      const zero = depth * depthUnit * inverse;
      const source = from + group * 32;
      const target = at + 16 + (group >> 1) * 32;
      const shift = (group & 1) * 4;
      for (let i = 0; i < 32; i++) {
        out[target + i]! |= nibble(values[source + i]! * inverse + zero) << shift;
      }
    }
  },
};

export function packedBytes(type: TensorType, valueCount: number): number {
  return (valueCount / type.blockValues) * type.blockBytes;
}

export function quantize(type: TensorType, values: Float32Array): Buffer {
  const out = Buffer.alloc(packedBytes(type, values.length));
  for (let from = 0, at = 0; at < out.length; from += type.blockValues, at += type.blockBytes) {
    type.pack(values, from, out, at);
  }
  return out;
}

/** Spreads the 16 levels over the group's range, then refits step and depth by least squares. */
function fitGroup(values: Float32Array, from: number, group: number): void {
  let low = 0;
  let high = -Infinity;
  let sum = 0;
  for (let i = from; i < from + 32; i++) {
    const value = values[i]!;
    low = Math.min(low, value);
    high = Math.max(high, value);
    sum += value;
  }
  steps[group] = (high - low) / 15;
  depths[group] = -low;
  if (high === low) return;
  const inverse = 15 / (high - low);
  let levels = 0;
  let squares = 0;
  let products = 0;
  for (let i = from; i < from + 32; i++) {
    const level = ((values[i]! - low) * inverse + 0.5) | 0;
    levels += level;
    squares += level * level;
    products += level * values[i]!;
  }
  const step = (32 * products - levels * sum) / (32 * squares - levels * levels);
  const depth = (step * levels - sum) / 32;
  if (!(step > 0 && depth >= 0)) return;
  steps[group] = step;
  depths[group] = depth;
}

/** The last four groups keep their top two bits in the spare bits of the first four. */
function writeGroupScales(
  step: number,
  depth: number,
  group: number,
  out: Buffer,
  at: number,
): void {
  if (group < 4) {
    out[at + group] = step;
    out[at + group + 4] = depth;
    return;
  }
  out[at + group + 4] = (step & 15) | ((depth & 15) << 4);
  out[at + group - 4]! |= (step >> 4) << 6;
  out[at + group]! |= (depth >> 4) << 6;
}

/** Returns the value as it will be read back. */
function writeHalf(value: number, out: Buffer, at: number): number {
  const bits = toHalf(value);
  out.writeUInt16LE(bits, at);
  return fromHalf(bits);
}

function sixBits(value: number, unit: number): number {
  return unit === 0 ? 0 : Math.min(63, Math.round(value / unit));
}

function nibble(value: number): number {
  const level = (value + 0.5) | 0;
  return level < 0 ? 0 : level > 15 ? 15 : level;
}
