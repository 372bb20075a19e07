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
