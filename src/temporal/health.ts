import type { PartHealth } from '../domain/ports/health';
import { isRefusal, reasonOf, type TemporalConnection } from './connection';

const WORKFLOW_QUEUE = 1;
const TIMEOUT_MS = 3_000;
// A poll lasts up to a minute, and Temporal goes on listing a dead poller for five.
const POLLER_FRESH_SECONDS = 75;

export async function temporalHealth(
  temporal: TemporalConnection,
): Promise<{ temporal: PartHealth; worker: PartHealth }> {
  const { address, namespace, taskQueue } = temporal.settings;
  try {
    const { pollers } = await temporal.call(
      (client) =>
        client.workflowService.describeTaskQueue({
          namespace,
          taskQueue: { name: taskQueue },
          taskQueueType: WORKFLOW_QUEUE,
        }),
      TIMEOUT_MS,
    );
    const since = Date.now() / 1_000 - POLLER_FRESH_SECONDS;
    const polling = pollers.filter((poller) => Number(poller.lastAccessTime?.seconds) >= since);
    return {
      temporal: { ok: true, detail: `Namespace ${namespace} at ${address}.` },
      worker:
        polling.length > 0
          ? { ok: true, detail: `${polling.length} polling the task queue ${taskQueue}.` }
          : {
              ok: false,
              detail: `No worker polls the task queue ${taskQueue}. Start one with SPARC_ROLE=worker or all.`,
            },
    };
  } catch (error) {
    const cure = isRefusal(error)
      ? 'Check TEMPORAL_API_KEY and TEMPORAL_NAMESPACE.'
      : 'Start Temporal, or check the TEMPORAL_ settings.';
    return {
      temporal: {
        ok: false,
        detail: `Cannot use namespace ${namespace} at ${address} (${reasonOf(error)}). ${cure}`,
      },
      worker: { ok: false, detail: 'Unknown until Temporal answers.' },
    };
  }
}
