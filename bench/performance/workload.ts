// What the skills and their peers agree on. Workflows import this, so it imports nothing.

export const EMPTY_STEPS = 10;

export const TICKS = 18;
export const TICK_MS = 300;

/** Each event holds the time at which it arose. */
export const tickText = (index: number, time: number): string => `tick ${index} ${time}\n`;

export const CHUNK_BYTES = 64 * 1024;

export const chunkNumber = (index: number): string =>
  `${index}\n`.padEnd(CHUNK_BYTES, 'The quick brown fox jumps over the lazy dog.\n');

export interface Steps {
  emptyStep(): Promise<void>;
  /** Waits until the benchmark has opened its streams, and then for this share of a tick. */
  awaitGate(gate: string, share: number): Promise<void>;
  /** Waits for a tick, and gives the time. */
  tick(): Promise<number>;
  /** Gives the hash of that chunk. */
  storeChunk(index: number): Promise<string>;
  /** Waits at the gate, and publishes each tick. */
  publishTicks(gate: string, share: number): Promise<void>;
  publishChunks(count: number): Promise<void>;
}

/** Where that chunk stands in the large artifact. */
export const placeOf = (index: number, count: number) => ({
  name: 'large.txt',
  append: index > 0,
  lastChunk: index === count - 1,
});
