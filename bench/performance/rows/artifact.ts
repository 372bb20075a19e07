import { messageFor } from '../client';
import {
  atMost,
  type Finding,
  median,
  megabytes,
  millis,
  type Row,
  timed,
  times,
} from '../findings';
import { residentMb } from '../processes';
import type { Rig, Server } from '../rig';
import { CHUNK_BYTES, chunkNumber } from '../workload';

const ROUNDS = 3;
const SAMPLE_MS = 20;
const [SMALL, LARGE, HUGE] = [1, 10, 100];

interface Streamed {
  ms: number;
  peakMb: number;
}

async function stream(
  { client, process: { pid } }: Server,
  way: string,
  size: number,
): Promise<Streamed> {
  const chunks = (size * 1024 * 1024) / CHUNK_BYTES;
  const message = messageFor(`${chunks} ${way}`, { skill: 'largeArtifact' });
  let received = 0;
  let peakMb = residentMb(pid);
  const sampler = setInterval(() => (peakMb = Math.max(peakMb, residentMb(pid))), SAMPLE_MS);
  const ms = await timed(() =>
    client.stream('SendStreamingMessage', message, ({ artifactUpdate }) => {
      if (artifactUpdate && artifactUpdate.artifact.parts[0]?.text !== chunkNumber(received++)) {
        throw new Error(`Chunk ${received} is not what was sent.`);
      }
    }),
  ).finally(() => clearInterval(sampler));
  if (received !== chunks) throw new Error(`${received} of ${chunks} chunks arrived.`);
  return { ms, peakMb };
}

const timeOf = (runs: Streamed[]): number => median(runs.map(({ ms }) => ms));
const peakOf = (runs: Streamed[]): number => Math.max(...runs.map(({ peakMb }) => peakMb));

async function* measure(rig: Rig, way: string): AsyncGenerator<Finding> {
  // Its own server: memory that others have freed would hide any growth.
  const server = await rig.startWithSkills();
  await stream(server, way, SMALL);
  const [small, large]: [Streamed[], Streamed[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) small.push(await stream(server, way, SMALL));
  for (let round = 0; round < ROUNDS; round++) large.push(await stream(server, way, LARGE));
  const ratio = timeOf(large) / timeOf(small);
  yield {
    measure: `Streaming ${LARGE} MB ${way} in chunks of ${CHUNK_BYTES / 1024} KB, the median of ${ROUNDS}`,
    figure: `${millis(timeOf(large))} beside ${millis(timeOf(small))} for ${SMALL} MB, ${times(ratio)}`,
    target: atMost(12, ratio),
  };

  const huge = await stream(server, way, HUGE);
  const peaks = [small, large, [huge]].map((runs) => megabytes(peakOf(runs)));
  const growth = huge.peakMb / peakOf(small);
  yield {
    measure: `The server's peak memory at ${SMALL}, ${LARGE} and ${HUGE} MB`,
    figure: `${peaks.join(', ')}, ${times(growth)} from first to last; the last took ${millis(huge.ms)}`,
    target: atMost(1.15, growth),
  };
}

export const artifactRow: Row = async function* (rig) {
  for (const way of ['from-an-activity', 'by-hash', 'inline']) yield* measure(rig, way);
};
