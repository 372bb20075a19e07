import { workflowInfo } from '@temporalio/workflow';
import { FAILURE_PREFIX } from '../../src/domain/readable-cause';
import type { Ending } from '../../src/domain/task-writes';

// Temporal terminates a run at 51,200 events or 50 MB. The rest is room to end in good order.
export const MAX_HISTORY_EVENTS = 40_000;
export const MAX_HISTORY_BYTES = 30_000_000;

export const OUTGROWN: Ending = {
  state: 'failed',
  text: `${FAILURE_PREFIX}its history neared Temporal's limit (a task may have ${MAX_HISTORY_EVENTS} events or ${MAX_HISTORY_BYTES / 1e6} MB). Retry it, and send it fewer or smaller messages.`,
};

export function isHistoryFull(): boolean {
  const { historyLength, historySize } = workflowInfo();
  return historyLength >= MAX_HISTORY_EVENTS || historySize >= MAX_HISTORY_BYTES;
}
