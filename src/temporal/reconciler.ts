import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkflowExecutionDescription } from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import { parentOf } from '../domain/child-task';
import { textOf } from '../domain/content';
import { UnavailableError } from '../domain/errors';
import type { Orchestrator } from '../domain/ports/orchestrator';
import type { Logger } from '../domain/ports/logger';
import type { Store } from '../domain/ports/store';
import type { AppendCondition, WorkflowRun } from '../domain/ports/task-store';
import { FAILURE_PREFIX } from '../domain/readable-cause';
import { keepError } from '../domain/sparc/agent-memory';
import { SPARC_WORKFLOW } from '../domain/sparc/options';
import { hasEnded, type TaskRecord } from '../domain/task';
import type { Ending } from '../domain/task-writes';
import { SIGNALS } from '../domain/workflow-contract';
import { reasonOf, type TemporalConnection } from './connection';
import { waitsInVain } from './lagging-runs';
import { isOutdated, OUTDATED, resumptionOf } from './outdated-runs';
import { TEMPORAL_DEFAULTS } from './settings';
import { WorkflowRuns } from './workflow-runs';

export interface ReconcilerOptions {
  temporal: TemporalConnection;
  orchestrator: Orchestrator;
  store: Store;
  logger: Logger;
  /** The pause between rounds. */
  intervalMs?: number;
  /** How long a new task is left for its own request to start. Default 3,000. */
  graceMs?: number;
  /** How many running workflows a round looks at again, taking turns. Default 3. */
  checksPerRound?: number;
}

export interface Reconciler {
  stop(): Promise<void>;
}

const PAGE_SIZE = 500;
const RECENTLY_MS = 60_000;
const ROUNDS_PER_SWEEP = 15;

const HOW_IT_CLOSED: Record<string, string | undefined> = {
  TERMINATED: 'Its workflow was terminated',
  TIMED_OUT: 'Its workflow timed out',
  FAILED: 'Its workflow failed',
  COMPLETED: 'Its workflow returned without ending the task. Make the workflow with defineSkill',
};

/**
 * Keeps the store and Temporal in step: starts the workflow of a task that has none, ends a task
 * whose workflow closed without saying so, wakes a run whose reply was lost, and replaces runs of
 * an earlier release. Any number may run at once.
 */
export function startReconciler(options: ReconcilerOptions): Reconciler {
  const { temporal, orchestrator, store, logger } = options;
  const {
    intervalMs = TEMPORAL_DEFAULTS.reconcileMs,
    graceMs = 3_000,
    checksPerRound = 3,
  } = options;
  const runs = new WorkflowRuns(temporal);
  const stopping = new AbortController();
  /** Tasks that were looked at before, the longest unchecked first. */
  const checked = new Set<string>();
  /** Where each task's log stood when its run was last woken. A run takes only so many signals. */
  const woken = new LRUCache<string, number>({ max: 10_000 });

  async function liveTasks(): Promise<Map<string, TaskRecord>> {
    const live = new Map<string, TaskRecord>();
    let page: TaskRecord[] = [];
    do {
      page = await store.tasks.listLive(page.at(-1)?.id, PAGE_SIZE);
      for (const task of page) live.set(task.id, task);
    } while (page.length === PAGE_SIZE);
    return live;
  }

  async function round(): Promise<void> {
    const live = await liveTasks();
    for (const id of checked) if (!live.has(id)) checked.delete(id);
    const turn = new Set([...checked].slice(0, checksPerRound));
    const closed =
      checked.size > checksPerRound ? await runs.closedWithin(RECENTLY_MS + intervalMs) : undefined;
    for (const task of live.values()) {
      if (stopping.signal.aborted) return;
      const isDue = checked.has(task.id)
        ? turn.has(task.id) || closed?.has(task.workflowId)
        : Date.now() - Date.parse(task.createdAt) >= graceMs;
      if (!isDue) continue;
      await reconcile(task).catch((error: unknown) => {
        if (error instanceof UnavailableError) throw error;
        logger.warn('Could not reconcile a task', { taskId: task.id, reason: reasonOf(error) });
      });
      checked.delete(task.id);
      checked.add(task.id);
    }
  }

  async function reconcile(listed: TaskRecord): Promise<void> {
    const run = await runs.latest(listed);
    if (run?.status.name === 'RUNNING') {
      if (isOutdated(run)) return replace(run);
      await wake(listed, run);
      return run.parentExecution ? undefined : followParent(listed);
    }
    // The task may have ended, or been removed, since the round listed it.
    const task = await store.tasks.record(listed.id);
    if (!task || hasEnded(task.status.state)) return;
    if (!run) return startLost(task);
    // A Reset may carry the task on. One before the count shows in Temporal, one after it in the count.
    const unchanged = { runCount: await store.tasks.countRuns(task.id) };
    if ((await runs.latest(task))?.runId !== run.runId) return;
    if (run.status.name === 'CANCELLED') {
      return end(task, run.runId, { state: 'canceled', text: 'The task was canceled.' }, unchanged);
    }
    const how = HOW_IT_CLOSED[run.status.name];
    if (how === undefined) return;
    const reason = await runs.closingReason(run);
    if (run.status.name === 'TERMINATED' && reason.includes(OUTDATED)) return goOn(task, run);
    const cause = reason ? `${how}: ${reason}` : `${how}.`;
    if (task.workflowType === SPARC_WORKFLOW) {
      await keepError(store.memory, task, cause, task.labels.phase);
    }
    await end(task, run.runId, { state: 'failed', text: FAILURE_PREFIX + cause }, unchanged);
  }

  async function wake({ id }: TaskRecord, run: WorkflowExecutionDescription): Promise<void> {
    // Read after the run, the store is never the older of the two.
    const task = await store.tasks.record(id);
    if (!task || woken.get(id) === task.seq) return;
    if (!(await waitsInVain({ tasks: store.tasks, orchestrator }, task, run))) return;
    await orchestrator.signal(task, SIGNALS.catchUp);
    woken.set(id, task.seq);
  }

  /** Ends a run that this release cannot replay. Its task, if live, goes on in a new one. */
  async function replace(run: WorkflowRun): Promise<void> {
    // A Reset of an ended task gets its successor here, since no worker will take up the run.
    const task = await store.tasks.taskOfRun(run);
    if (!task) return;
    await runs.terminate(run, OUTDATED);
    await reconcile(task);
  }

  async function goOn(task: TaskRecord, ended: WorkflowExecutionDescription): Promise<void> {
    if (ended.raw.workflowExtendedInfo?.cancelRequested) {
      return end(task, ended.runId, { state: 'canceled', text: 'The task was canceled.' });
    }
    const resumption = await resumptionOf(store.tasks, task);
    const summary = await summaryOf(task);
    // Another reconciler may have been quicker.
    if ((await runs.latest(task))?.runId !== ended.runId) return;
    await orchestrator.start(task, summary, resumption);
    logger.info('Started a task of an earlier release again', { taskId: task.id });
  }

  /** Finds the runs that no live task leads to: those Reset, or whose task ended in the store alone. */
  async function sweepStrays(): Promise<void> {
    for await (const listed of runs.running()) {
      if (stopping.signal.aborted) return;
      const task = checked.has(listed.workflowId)
        ? undefined
        : await store.tasks.record(listed.workflowId);
      const isOver = task && hasEnded(task.status.state);
      // The list lags behind, and a run that has closed must not be taken for a Reset.
      const run = isOver || isOutdated(listed) ? await runs.latest(listed) : undefined;
      if (run?.status.name !== 'RUNNING') continue;
      if (isOutdated(run)) await replace(run);
      else if (task) await wake(task, run);
    }
  }

  /** Temporal cancels a closed run's children, but a child that was started again is none of them. */
  async function followParent(task: TaskRecord): Promise<void> {
    const parentId = task.predecessorId === undefined ? parentOf(task) : undefined;
    const parent = parentId === undefined ? undefined : await store.tasks.record(parentId);
    if (parent && hasEnded(parent.status.state)) await orchestrator.signal(task, SIGNALS.cancel);
  }

  async function summaryOf(task: TaskRecord): Promise<string> {
    const request = await store.tasks.message(task.id);
    return request ? textOf(request) : task.skill;
  }

  /** A child is left for its parent's workflow to start, and does not outlive the parent. */
  async function startLost(task: TaskRecord): Promise<void> {
    const parentId = task.status.state === 'submitted' ? parentOf(task) : undefined;
    const parent = parentId === undefined ? undefined : await store.tasks.record(parentId);
    if (parent) {
      if (!hasEnded(parent.status.state)) return;
      const text = 'The task was canceled, because its parent ended before starting it.';
      return end(task, 'unstarted', { state: 'canceled', text });
    }
    // One that had begun has lost its history, as after a restore beside an empty Temporal.
    const hadBegun = task.workflowType === SPARC_WORKFLOW && task.status.state !== 'submitted';
    const resumption = hadBegun ? await resumptionOf(store.tasks, task) : undefined;
    await orchestrator.start(task, await summaryOf(task), resumption);
    logger.info('Started the workflow of a task that had none', { taskId: task.id });
  }

  async function end(
    task: TaskRecord,
    runId: string,
    { state, text }: Ending,
    condition?: AppendCondition,
  ): Promise<void> {
    const key = `closed-${runId}`;
    const message = {
      messageId: key,
      role: 'agent' as const,
      parts: [{ kind: 'text' as const, text }],
      taskId: task.id,
      contextId: task.contextId,
    };
    const status = { state, message, timestamp: new Date().toISOString() };
    const result = await store.tasks.append(task.id, key, [{ kind: 'status', status }], condition);
    if (result === 'written') {
      logger.info('Ended a task whose workflow had closed', { taskId: task.id, state });
    }
  }

  async function run(): Promise<void> {
    let wasFailing = false;
    for (let rounds = 0; !stopping.signal.aborted; rounds++) {
      try {
        await round();
        if (rounds % ROUNDS_PER_SWEEP === 0) await sweepStrays();
        wasFailing = false;
      } catch (error) {
        if (!wasFailing) logger.warn('Cannot reconcile tasks for now', { reason: reasonOf(error) });
        wasFailing = true;
      }
      await sleep(intervalMs, undefined, { signal: stopping.signal }).catch(() => undefined);
    }
  }

  const running = run();
  return {
    stop() {
      stopping.abort();
      return running;
    },
  };
}
