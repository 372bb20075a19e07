import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startWebhookReceiver } from '../support/webhook-receiver';
import { brokenPromises, type Dossier, stateIn } from './audit';
import { chance, TASKS } from './chance';
import { startCluster } from './cluster';
import { Customer, isTerminal } from './customer';
import { startFlakyModel } from './flaky-model';
import { dealKind, type Kind } from './jobs';
import { Killer } from './killer';
import { openRecords, RETENTION } from './records';

const TASKS_AT_ONCE = 10;
const MOST_FURTHER_TASKS = 40;
const STUCK_AFTER_MS = 120_000;
const WEBHOOK_FAULT_RATE = 0.03;
const TASKS_A_SAMPLE = Math.max(5, Math.round(TASKS / 100));
const MB = 2 ** 20;

export type Storm = Awaited<ReturnType<typeof prepareStorm>>;

/** Each task is audited as it ends, and then left to retention, so a storm may be of any length. */
export async function prepareStorm(closers: (() => Promise<unknown>)[]) {
  const kinds: Kind[] = [];
  const model = await startFlakyModel((job) => kinds[job]!);
  const receiver = await startWebhookReceiver();
  closers.push(model.close, receiver.close);
  receiver.answer = ({ path, headers }) => {
    const id = headers['x-sparc-event-id'];
    const tries = receiver.posts.filter(
      (post) => post.path === path && post.headers['x-sparc-event-id'] === id,
    );
    return chance('webhook', path, id, tries.length) < WEBHOOK_FAULT_RATE ? 503 : 200;
  };
  const cluster = await startCluster(2, {
    ...model.env,
    ...RETENTION,
    SPARC_PUSH_ALLOW: `127.0.0.1:${receiver.port}`,
    SPARC_PUSH_RETRY_SECONDS: '0.2',
  });
  closers.push(cluster.close);
  const stop = new AbortController();
  const records = await openRecords(cluster, stop.signal);
  closers.push(records.close, async () => stop.abort());

  const customers = new Set<Customer>();
  const killer = new Killer(cluster, model.calls, customers);
  const faults: string[] = [];
  const audited = new Set<string>();
  /** One of each kind. */
  const dossiers: Partial<Record<Kind, Dossier>> = {};
  /** In megabytes. */
  const samples: Record<'api' | 'worker' | 'folders' | 'database', number>[] = [];
  const counts = { tasks: 0, events: 0, streamsCut: 0, toldToRetry: 0, batchesResent: 0 };

  async function audit(customer: Customer) {
    const { job, kind, id } = customer;
    const { ids, dossier: recorded } = await records.of(customer);
    const dossier: Dossier = {
      ...recorded,
      posted: kind === 'batch' ? undefined : await postsTo(`/${job}`),
      calls: model.calls.filter(({ taskId }) => ids.includes(taskId)),
      lossesAt: killer.lossesAt,
    };
    for (const promise of brokenPromises(dossier)) {
      // Retention is about to remove the task's records.
      const file = join(mkdtempSync(join(tmpdir(), 'sparc-fault-')), 'dossier.json');
      writeFileSync(file, JSON.stringify(dossier, null, 2));
      const ending = JSON.stringify(dossier.task.status);
      fail(`Job ${job} (${kind}, ${id}) broke "${promise}": see ${file}. It ended with ${ending}`);
    }
    dossiers[kind] ??= dossier;
    for (const each of ids) audited.add(each);
    await records.release(ids);
    counts.events += customer.heard.length;
    counts.streamsCut += customer.resumptions;
    counts.toldToRetry += customer.retries;
    if (kind === 'batch') counts.batchesResent += customer.sends - 1;
    if (++counts.tasks % TASKS_A_SAMPLE === 0) await sample(counts.tasks);
  }

  async function postsTo(path: string) {
    const posted = await records.patiently(`the webhook ${path} hears of the end`, () => {
      const events = receiver
        .accepted()
        .filter((post) => post.path === path)
        .map(({ headers, body }) => ({ id: Number(headers['x-sparc-event-id']), result: body }));
      return events.some((event) => isTerminal(stateIn(event))) && events;
    });
    receiver.posts = receiver.posts.filter((post) => post.path !== path);
    return posted;
  }

  async function sample(tasks: number) {
    const sizes = Object.values(await records.bytes());
    const now = {
      api: cluster.apis[0]!.residentBytes() / MB,
      worker: cluster.workers[0]!.residentBytes() / MB,
      folders: (await cluster.folderBytes()) / MB,
      database: sizes.reduce((sum, size) => sum + size) / MB,
    };
    samples.push(now);
    const megabytes = Object.entries(now).map(([name, size]) => `${name} ${size.toFixed(1)}`);
    const done = `${tasks} of ${TASKS} tasks, ${killer.kills.length} kills`;
    process.stdout.write(`${done}, ${faults.length} faults. MB: ${megabytes.join(', ')}\n`);
  }

  function fail(fault: unknown) {
    faults.push(String(fault));
    process.stdout.write(`${fault}\n`);
  }

  const audits: Promise<void>[] = [];
  async function serve(next: () => Kind | undefined | false) {
    const replicas = cluster.apis.map(({ url }) => url);
    for (let kind = next(); kind && !stop.signal.aborted; kind = next()) {
      const customer = new Customer(kinds.push(kind) - 1, kind, replicas, stop.signal);
      customers.add(customer);
      await customer.run(receiver.url).then(() => audits.push(audit(customer).catch(fail)), fail);
      customers.delete(customer);
    }
  }

  async function work() {
    const lane = () => serve(() => kinds.length < TASKS && dealKind(kinds.length));
    await Promise.all(Array.from({ length: TASKS_AT_ONCE }, lane));
    await serve(() => kinds.length < TASKS + MOST_FURTHER_TASKS && killer.wants);
  }

  /** Ends when every task has, or when nothing has moved for a long time. */
  async function run() {
    let [last, since] = ['', Date.now()];
    const watchdog = setInterval(() => {
      const now = [counts.tasks, ...[...customers].map(({ heard }) => heard.length)].join();
      if (now !== last) [last, since] = [now, Date.now()];
      else if (Date.now() - since > STUCK_AFTER_MS) stop.abort();
    }, 1000);
    closers.push(async () => clearInterval(watchdog));
    const calm = new AbortController();
    const killing = killer.run(calm.signal).catch(fail);
    await work();
    calm.abort();
    await Promise.all([killing, ...audits]);
  }

  const seen = { kinds, faults, audited, dossiers, samples, counts };
  return { cluster, model, killer, records, run, ...seen };
}
