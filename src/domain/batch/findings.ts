import type { BatchFinding, Measurement } from './results';

export type Claim = Pick<BatchFinding, 'kind' | 'file' | 'line' | 'message'>;

/** McCabe's limit for one function. */
const COMPLEXITY_LIMIT = 10;
const QUOTE_LENGTH = 200;

export function linesOf(text: string): string[] {
  const lines = text.split(/\r\n|\r|\n/);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

/** Undefined unless the file has that line. */
export function locate(claim: Claim, files: Map<string, string[]>): BatchFinding | undefined {
  const text = files.get(claim.file)?.[claim.line - 1];
  if (text === undefined) return undefined;
  const source = claim.kind === 'review' ? 'model' : 'measured';
  return { ...claim, source, quote: text.trim().slice(0, QUOTE_LENGTH) };
}

function runsOf(lines: number[]): { first: number; last: number }[] {
  const runs: { first: number; last: number }[] = [];
  for (const line of lines.toSorted((a, b) => a - b)) {
    const run = runs.at(-1);
    if (run?.last === line - 1) run.last = line;
    else runs.push({ first: line, last: line });
  }
  return runs;
}

/** What the measurements hold against the code itself. */
export function claimsAboutCode({ file, typeErrors, coverage, complexity }: Measurement): Claim[] {
  return [
    ...typeErrors.map(({ line, message }): Claim => ({ kind: 'type-error', file, line, message })),
    ...runsOf(coverage?.uncoveredLines ?? []).map(({ first, last }): Claim => {
      const lines = first === last ? 'this line' : `lines ${first} to ${last}`;
      return { kind: 'uncovered', file, line: first, message: `No test covers ${lines}.` };
    }),
    ...(complexity?.functions ?? [])
      .filter((each) => each.complexity > COMPLEXITY_LIMIT)
      .map(({ name, line, complexity: value }): Claim => {
        const message = `${name} has a cyclomatic complexity of ${value}, above ${COMPLEXITY_LIMIT}.`;
        return { kind: 'complexity', file, line, message };
      }),
  ];
}
