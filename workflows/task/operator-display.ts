import { setCurrentDetails, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { asMarkdownText, keywordPairs, SEARCH_ATTRIBUTES } from '../../src/domain/operator-view';
import type { TaskWrite } from '../../src/domain/task-writes';
import type { LiveStatus } from '../../src/domain/workflow-contract';

const MAX_LABELS = 20;
const SUMMARY_BYTES = 80;
// Temporal allows a summary 400 bytes.
const WRITES_NAMED = 4;
/** Text in which Markdown finds no link, image or HTML. */
const PLAIN = /^(?!.*www\.)[\w ,:;.'"()…-]*$/i;

/** A workflow is started without attributes where they are not registered; using one would wedge it. */
export function hasSearchAttributes(): boolean {
  const key = { name: SEARCH_ATTRIBUTES.state, type: 'KEYWORD' } as const;
  return workflowInfo().typedSearchAttributes.get(key) !== undefined;
}

function nameOf(label: string): string {
  return /^[a-z]{1,60}$/i.test(label) ? label : asMarkdownText(label, 60);
}

/** Counts such as `{passed: 4, failed: 0}` read "4 passed, 0 failed". */
function inWords(value: unknown): string {
  if (typeof value === 'string') return value;
  const entries = Array.isArray(value) ? [] : Object.entries(value ?? {});
  const areCounts = entries.length > 0 && entries.every(([, count]) => typeof count === 'number');
  return areCounts
    ? entries.map(([name, count]) => `${String(count)} ${name}`).join(', ')
    : JSON.stringify(value);
}

/** Names writes in the timeline, which then reads as the task's log. */
export function summaryOf(writes: TaskWrite[]): string {
  return writes.slice(-WRITES_NAMED).map(titleOf).join(' | ');
}

function titleOf(write: TaskWrite): string {
  const text = write.kind === 'artifact' ? String(write.artifact.name) : write.text;
  const quoted = asMarkdownText(text, SUMMARY_BYTES);
  const bare = quoted.slice(1, -1);
  return PLAIN.test(bare) ? bare : quoted;
}

/** Shows where the task stands in the Temporal UI. */
export function showToOperators({ state, text, labels }: LiveStatus): void {
  const rows = Object.entries(labels)
    .filter(([, value]) => value !== undefined && value !== null)
    .slice(0, MAX_LABELS)
    .map(([name, value]) => `- ${nameOf(name)}: ${asMarkdownText(inWords(value), 200)}`);
  setCurrentDetails([`**${state}** ${asMarkdownText(text, 1_000)}`, '', ...rows].join('\n'));

  if (!hasSearchAttributes()) return;
  const current = workflowInfo().typedSearchAttributes;
  const changed = keywordPairs({ state, phase: labels.phase, agentType: labels.agentType }).filter(
    ({ key, value }) => current.get(key) !== value,
  );
  if (changed.length > 0) upsertSearchAttributes(changed);
}
