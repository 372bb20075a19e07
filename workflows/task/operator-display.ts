import { setCurrentDetails, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { asMarkdownText, keywordPairs, SEARCH_ATTRIBUTES } from '../../src/domain/operator-view';
import type { LiveStatus } from '../../src/domain/workflow-contract';

const MAX_LABELS = 20;

/** Shows where the task stands in the Temporal UI. */
export function showToOperators({ state, text, labels }: LiveStatus): void {
  const rows = Object.entries(labels)
    .filter(([, value]) => value !== undefined)
    .slice(0, MAX_LABELS)
    .map(([name, value]) => {
      const shown = typeof value === 'string' ? value : JSON.stringify(value);
      return `- ${asMarkdownText(name, 60)}: ${asMarkdownText(shown, 200)}`;
    });
  setCurrentDetails([`**${state}** ${asMarkdownText(text, 1_000)}`, '', ...rows].join('\n'));

  // A workflow is started without attributes where they are not registered; an upsert would wedge it.
  const current = workflowInfo().typedSearchAttributes;
  if (current.get({ name: SEARCH_ATTRIBUTES.state, type: 'KEYWORD' }) === undefined) return;
  const changed = keywordPairs({ state, phase: labels.phase, agentType: labels.agentType }).filter(
    ({ key, value }) => current.get(key) !== value,
  );
  if (changed.length > 0) upsertSearchAttributes(changed);
}
