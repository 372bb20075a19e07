import { randomUUID } from 'node:crypto';
import { COMPLETED, messageFor } from '../client';
import { atMost, median, millis, now, percentile, repeat, type Row, times } from '../findings';
import type { Server } from '../rig';
import { TICK_MS, TICKS } from '../workload';

const STREAMS = 1000;
const TASK_COUNTS = [1, 20];
const WARM_UP_TICKS = 3;
const OPENED_AT_ONCE = 50;

const FROM_A_SKILL = { skill: 'ticks' };
/** The ways in which events reach the log, each with the options of a task that takes it. */
const PATHS = [
  { path: 'Model text', options: { sparcPhase: 'specification', forceTask: true }, limit: 1.5 },
  { path: "A skill's artifact from its activity", options: FROM_A_SKILL, limit: 2 },
  // Each event waits for Temporal twice, so this way is not for those who need speed.
  { path: "A skill's artifact from its workflow", options: { skill: 'workflowTicks' } },
];

interface Delays {
  /** The median time until an event has reached any stream. The rest of the delay is the fan-out. */
  first: number;
  p50: number;
  p95: number;
  /** Events that a stream did not get once and in order, its last status included. */
  lost: number;
}

async function deliver(
  { client, process: server }: Server,
  tasks: number,
  options: object,
): Promise<Delays> {
  const gate = randomUUID();
  const ids: string[] = [];
  for (let index = 0; index < tasks; index++) {
    ids.push(await client.start(messageFor(`gate ${gate} ${index / tasks}`, options)));
  }
  const delays: number[] = [];
  const firsts = new Map<string, number>();
  const streams: Promise<void>[] = [];
  let lost = STREAMS * (TICKS + 1);

  const open = (id: string | undefined): Promise<void> =>
    new Promise((opened, failed) => {
      let expected = 0;
      const stream = client.stream('SubscribeToTask', { id }, (update) => {
        const arrived = now();
        if (update.task) opened();
        if (update.statusUpdate?.status.state === COMPLETED) lost--;
        const text = update.artifactUpdate?.artifact.parts[0]?.text ?? '';
        // Model text that is written late shares a chunk with the next.
        for (const [tick, number, arose] of text.matchAll(/^tick (\d+) (\S+)$/gm)) {
          const index = Number(number);
          lost += index === expected ? -1 : 1;
          expected = index + 1;
          if (index < WARM_UP_TICKS) continue;
          delays.push(arrived - Number(arose));
          if (!firsts.has(tick)) firsts.set(tick, arrived - Number(arose));
        }
      });
      stream.then(() => failed(new Error('A stream ended without its task.')), failed);
      streams.push(stream);
    });

  await repeat(STREAMS, OPENED_AT_ONCE, (index) => open(ids[index % tasks]));
  server.send(gate);
  await Promise.all(streams);
  const first = median([...firsts.values()]);
  return { first, p50: median(delays), p95: percentile(delays, 0.95), lost };
}

export const streamsRow: Row = async function* (rig) {
  const [server, peer] = [await rig.startWithSkills('ticking'), await rig.startPeer('sdk')];
  const words = ({ first, p50, p95, lost }: Delays): string =>
    `p95 ${millis(p95)} (median ${millis(p50)}, first stream ${millis(first)}, ${lost} lost)`;
  for (const tasks of TASK_COUNTS) {
    const theirs = await deliver(peer, tasks, FROM_A_SKILL);
    for (const { path, options, limit } of PATHS) {
      const ours = await deliver(server, tasks, options);
      if (ours.lost !== 0) throw new Error(`${path}: ${ours.lost} events were lost or doubled.`);
      const ratio = ours.p95 / theirs.p95;
      yield {
        measure: `${path} to client, ${STREAMS} streams on ${tasks} task(s), ${TICKS - WARM_UP_TICKS} events each, ${TICK_MS} ms apart`,
        figure: `${words(ours)} beside ${words(theirs)} for @a2a-js/sdk, ${times(ratio)}`,
        target: limit === undefined ? undefined : atMost(limit, ratio),
      };
    }
  }
};
