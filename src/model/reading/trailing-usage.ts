import { deletion, type Edit } from './edits';
import type { Span } from './syntax';

/** `usage` prints an example; `neutral` may stand among examples without ending them. */
export type StatementRole = 'usage' | 'variable' | 'neutral' | 'code';

export interface TopLevelStatement extends Span {
  role: StatementRole;
  declares: string[];
  uses: Set<string>;
}

/** Deletes the printed examples that end a file, and the variables that only they use. */
export function withoutTrailingUsage(statements: readonly TopLevelStatement[]): Edit[] {
  const tailStart = statements.findLastIndex(({ role }) => role === 'code') + 1;
  const needed = new Set(statements.slice(0, tailStart).flatMap(({ uses }) => [...uses]));
  const shown = new Set<string>();
  const edits: Edit[] = [];
  for (const statement of statements.slice(tailStart).reverse()) {
    const { role, declares, uses } = statement;
    const isOnlyShown =
      declares.some((name) => shown.has(name)) && !declares.some((name) => needed.has(name));
    const isDropped = role === 'usage' || (role === 'variable' && isOnlyShown);
    if (isDropped) edits.push(deletion(statement));
    for (const name of uses) (isDropped ? shown : needed).add(name);
  }
  return edits;
}
