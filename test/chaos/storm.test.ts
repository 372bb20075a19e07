import { eventually } from '../support/stack';
import { ALL_PROMISES, brokenPromises, type Dossier } from './audit';
import { SEED, TASKS } from './chance';
import { FAULTS } from './flaky-model';
import { KINDS } from './jobs';
import { ALL_BLOWS } from './killer';
import { prepareStorm, type Storm } from './storm';

/** A shorter storm ends before anything could level off. */
const longTest = TASKS >= 100 ? test : test.skip;
/** How far the median of the last quarter may lie above that of the third: a share, and megabytes. */
const MOST_GROWTH = { api: [0.1, 10], worker: [0.1, 10], folders: [0.2, 2], database: [0.2, 1] };

const closers: (() => Promise<unknown>)[] = [];
const figures: Record<string, unknown> = { seed: SEED };
let storm: Storm;

const tally = (names: unknown[]) =>
  Object.fromEntries([...new Set(names)].map((it) => [it, names.filter((n) => n === it).length]));

beforeAll(
  async () => {
    storm = await prepareStorm(closers);
    const startedAt = Date.now();
    await storm.run();
    Object.assign(figures, storm.counts, {
      seconds: Math.round((Date.now() - startedAt) / 1000),
      kinds: tally(storm.kinds),
      kills: tally(storm.killer.kills),
      modelCalls: tally(storm.model.calls.map(({ fault, state }) => fault ?? state)),
    });
  },
  600_000 + TASKS * 20_000,
);

afterAll(async () => {
  process.stdout.write(`${JSON.stringify(figures, null, 2)}\n`);
  for (const close of closers.reverse()) await close();
});

test('each kind of task ran, each kind of blow fell, each fault was met, and streams were cut', () => {
  expect(new Set(storm.kinds)).toEqual(new Set(Object.keys(KINDS)));
  expect(new Set(storm.killer.kills)).toEqual(new Set(ALL_BLOWS));
  expect(new Set(storm.model.calls.flatMap(({ fault }) => fault ?? []))).toEqual(new Set(FAULTS));
  expect(storm.counts.streamsCut).toBeGreaterThan(0);
});

test('no task is lost or stuck, each keeps every promise, and no process ended unasked', () => {
  const { apis, workers } = storm.cluster;
  const crashes = [...apis, ...workers].flatMap((it) => it.crashes);
  expect([...storm.faults, ...crashes]).toEqual([]);
  expect(storm.counts.tasks).toBe(storm.kinds.length);
  expect(storm.counts.tasks).toBeGreaterThanOrEqual(TASKS);
});

test("the audit notices each broken promise in a real task's records", () => {
  const again = ({ calls, replies }: Dossier) => {
    const stored = calls.find(({ number }) => number === replies[0]!.number)!;
    calls.push({ ...stored, number: -1, arrivedAt: replies[0]!.at + 60_000 });
  };
  const spoilers: ((it: Dossier) => unknown)[] = [
    (it) => (it.task.metadata.sparc.verdict = 'failed'),
    (it) => (it.task = JSON.parse(JSON.stringify(it.task).replace('+b ends', '+b begins'))),
    (it) => (it.closedAs = 'TERMINATED'),
    (it) => it.heard.splice(-2, 1),
    (it) => it.log.push(it.log.find(({ result }) => result.artifactUpdate?.lastChunk)!),
    (it) => (it.posted = it.posted!.filter(({ id }) => id !== it.log.at(-2)!.id)),
    (it) => it.replies.pop(),
    again,
    (it) => (again(it), (it.lossesAt = [])),
  ];
  for (const [at, promise] of ALL_PROMISES.entries()) {
    const dossier: Dossier = JSON.parse(JSON.stringify(storm.dossiers.agent));
    expect(brokenPromises(dossier)).toEqual([]);
    spoilers[at]!(dossier);
    expect(brokenPromises(dossier)).toContain(promise);
  }
});

test('no task is doubled, and retention leaves no row behind', async () => {
  const { records, audited, counts } = storm;
  // A batch has no message id, so one whose answer was lost is started again.
  const strays = (await records.tasks()).filter(({ id }) => !audited.has(id));
  const batches = strays.filter(({ skill }) => skill === 'batchtools').map(({ id }) => id);
  expect(batches.length).toBeLessThanOrEqual(counts.batchesResent);
  expect(strays.filter(({ id, parent }) => !batches.includes(parent ?? id))).toEqual([]);

  let left: string[] = [];
  await records
    .patiently('the tables are empty', async () => {
      await records.release(
        (await records.tasks()).map(({ id }) => id),
        0,
      );
      left = Object.entries(await records.bytes()).flatMap(([name, size]) => (size ? name : []));
      return left.length === 0;
    })
    .catch(() => undefined);
  expect(left).toEqual([]);
});

longTest.each(['api', 'worker', 'folders', 'database'] as const)('%s levels off', (name) => {
  const { length } = storm.samples;
  const [third, last] = [2, 3].map((quarter) => {
    const part = storm.samples.slice((quarter * length) / 4, ((quarter + 1) * length) / 4);
    return part.map((it) => it[name]).sort((a, b) => a - b)[Math.floor(part.length / 2)]!;
  });
  figures[`${name}Mb`] = [third, last].map((size) => Number(size!.toFixed(1)));
  const [share, megabytes] = MOST_GROWTH[name];
  expect(third).toBeGreaterThan(0);
  expect(last).toBeLessThanOrEqual(third! * (1 + share!) + megabytes!);
});

test('SIGTERM ends every process cleanly, and no sandbox process or folder is left', async () => {
  const { apis, workers, leftovers } = storm.cluster;
  // An idle worker removes a dead one's folders when its health is asked.
  await Promise.all(workers.map((worker) => worker.health()));
  const livePids = workers.map((worker) => `-${worker.pid()}-`);
  const ofTheDead = () => leftovers().folders.filter((it) => !livePids.some((p) => it.includes(p)));
  await eventually(() => ofTheDead().length === 0).catch(() => undefined);
  expect(await Promise.all([...apis, ...workers].map((it) => it.drain()))).toEqual([0, 0, 0, 0]);
  expect(leftovers()).toEqual({ processes: [], folders: [] });
});
