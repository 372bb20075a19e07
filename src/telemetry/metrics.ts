import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Store } from '../domain/ports/store';
import type { Verdict } from '../domain/judge/evidence';
import { PHASES } from '../domain/sparc/phases';
import { TERMINAL_STATES, type TaskRecord, type TaskState } from '../domain/task';

const SECONDS = [0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800, 3600];
const VERDICTS = Object.keys({
  passed: 0,
  'passed-with-disputes': 0,
  'passed-with-test-changes': 0,
  preserved: 0,
  'tests-only': 0,
  untested: 0,
  failed: 0,
} satisfies Record<Verdict, 0>);
const WEBHOOK_OUTCOMES = ['delivered', 'refused', 'failed', 'abandoned'];

/** A skill may put any text in its labels, and each new value would be a new series. */
function oneOf(known: readonly string[], value: string): string {
  return known.includes(value) ? value : 'other';
}

/** A process's own series. No label takes a value that a caller or a model chose. */
export class Metrics {
  readonly registry = new Registry();
  countOpenStreams = (): number => 0;

  private readonly tasks = this.gauge(
    'sparc_tasks',
    'Stored tasks. The same on every process.',
    'state',
  );
  private readonly databaseUp = this.gauge(
    'sparc_database_up',
    'Whether the tasks could be counted.',
  );
  private readonly openStreams = this.gauge(
    'sparc_open_streams',
    'Streams that clients hold open.',
  );
  readonly openModelCalls = this.gauge('sparc_open_model_calls', 'Model calls under way.');

  readonly requests = this.counter('sparc_requests_total', 'Admitted A2A requests.', 'result');
  readonly created = this.counter('sparc_tasks_created_total', 'Tasks stored.');
  readonly removed = this.counter('sparc_tasks_removed_total', 'Tasks that retention removed.');
  readonly modelCalls = this.counter('sparc_model_calls_total', 'Model calls.', 'step', 'outcome');
  readonly tokens = this.counter('sparc_model_tokens_total', 'Tokens.', 'step', 'direction');
  readonly webhooks = this.counter('sparc_webhook_attempts_total', 'Webhook posts.', 'outcome');
  readonly modelSeconds = this.timer('sparc_model_call_seconds', 'Finished model calls.', 'step');

  private readonly ended = this.counter('sparc_tasks_ended_total', 'Tasks that ended.', 'state');
  private readonly verdicts = this.counter('sparc_verdicts_total', 'Final verdicts.', 'verdict');
  private readonly taskSeconds = this.timer('sparc_task_seconds', 'From send to end.', 'state');
  private readonly phaseSeconds = this.timer(
    'sparc_phase_seconds',
    'Working time of each phase of an ended task.',
    'phase',
  );

  private readonly cpu = this.counter('process_cpu_seconds_total', 'CPU time, without sandboxes.');
  private readonly memory = this.gauge('process_resident_memory_bytes', 'Resident memory.');

  constructor() {
    // Prometheus sees no increase in a series whose first value is already 1.
    for (const state of TERMINAL_STATES) this.ended.inc({ state }, 0);
    for (const verdict of VERDICTS) this.verdicts.inc({ verdict }, 0);
    for (const outcome of WEBHOOK_OUTCOMES) this.webhooks.inc({ outcome }, 0);
  }

  countEnding(state: TaskState, task?: TaskRecord): void {
    this.ended.inc({ state });
    if (!task) return;
    const { verdict } = task.labels;
    if (typeof verdict === 'string') this.verdicts.inc({ verdict: oneOf(VERDICTS, verdict) });
    const elapsedMs = Date.parse(task.status.timestamp) - Date.parse(task.createdAt);
    this.taskSeconds.observe({ state }, elapsedMs / 1000);
    for (const [phase, usage] of Object.entries(task.metrics?.phases ?? {})) {
      if (!Number.isFinite(usage?.durationMs)) continue;
      this.phaseSeconds.observe({ phase: oneOf(PHASES, phase) }, usage.durationMs / 1000);
    }
  }

  /** Without `counts` the series of tasks are left out, since old values would pass for new. */
  render(counts?: Record<TaskState, number>): Promise<string> {
    this.databaseUp.set(counts ? 1 : 0);
    this.tasks.reset();
    for (const [state, count] of Object.entries(counts ?? {})) this.tasks.set({ state }, count);
    this.openStreams.set(this.countOpenStreams());
    const { user, system } = process.cpuUsage();
    this.cpu.reset();
    this.cpu.inc((user + system) / 1e6);
    this.memory.set(process.memoryUsage.rss());
    return this.registry.metrics();
  }

  private gauge(name: string, help: string, ...labelNames: string[]): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this.registry] });
  }

  private counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] });
  }

  private timer(name: string, help: string, ...labelNames: string[]): Histogram {
    return new Histogram({ name, help, labelNames, buckets: SECONDS, registers: [this.registry] });
  }
}

type Counts = Record<TaskState, number> | undefined;

/** Well below Prometheus's 10 s, so that a database that hangs does not hide the other series. */
const COUNT_TIMEOUT_MS = 3000;

/** Gives the text of `/metrics`. Scrapes that come together share one count of the tasks. */
export function createScraper(store: Store, metrics: Metrics): () => Promise<string> {
  let counting: Promise<Counts> | undefined;
  return async () => {
    counting ??= store
      .countTasks()
      .catch(() => undefined)
      .finally(() => (counting = undefined));
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<undefined>((resolve) => {
      timer = setTimeout(resolve, COUNT_TIMEOUT_MS, undefined);
    });
    const counts = await Promise.race([counting, late]);
    clearTimeout(timer);
    return metrics.render(counts);
  };
}
