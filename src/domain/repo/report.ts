import type { Verdict } from '../sparc/evidence';
import type { RepoEvidence } from './evidence';
import type { RepoJob } from './job';
import { oneLine } from './source-text';

export const VERDICT_OF_JOB: Record<RepoJob, Verdict> = {
  fix: 'passed',
  'make-pass': 'passed',
  refactor: 'preserved',
  tests: 'tests-only',
};

const MOST_NAMED = 3;
const MOST_LISTED = 20;
const TITLE_CHARACTERS = 100;

export function someOf(names: string[]): string {
  const more = names.length - MOST_NAMED;
  const named = names.slice(0, MOST_NAMED).map((name) => `"${oneLine(name, 120)}"`);
  return named.join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** What the runs prove, in a sentence. */
export function repoHeadline({ verdict, counted, runs, job }: RepoEvidence): string {
  const [base, last] = [runs[0], runs.at(-1)];
  const kept = `Nothing broke of the ${base?.passed} that passed before.`;
  switch (verdict) {
    case 'passed':
      return `${counted.length} ${job === 'fix' ? 'new ' : ''}test(s) did not pass on the base, and pass with the patch. ${kept}`;
    case 'preserved':
      return `The same ${base?.passed} test(s) pass before and after the patch.`;
    case 'tests-only':
      return `With the new tests, ${last?.passed} pass and ${last?.failed} fail. No other code changed.`;
    default:
      return '';
  }
}

const code = (text: string): string => `\`${oneLine(text).replaceAll('`', "'")}\``;

function section(title: string, items: string[]): string[] {
  const more = items.length - MOST_LISTED;
  const lines = [...items.slice(0, MOST_LISTED), ...(more > 0 ? [`and ${more} more`] : [])];
  return items.length > 0 ? [`## ${title}`, lines.map((line) => `- ${line}`).join('\n')] : [];
}

function testing(evidence: RepoEvidence): string[] {
  const { runs, plan, verdict } = evidence;
  const verdictLine = `Verdict: ${verdict}. ${repoHeadline(evidence)}`.trim();
  if (!plan || verdict === 'failed' || runs.length === 0) return ['## Testing', verdictLine];
  const red = runs.findLast(({ step }) => step === 'red');
  const shown = [
    ['Base', runs[0]],
    [`Base with the new tests${red?.stubs ? ' and empty stand-ins' : ''}`, red],
    ['With the patch', runs.at(-1) === red ? undefined : runs.at(-1)],
  ] as const;
  const rows = shown.flatMap(([title, run]) =>
    run ? `| ${title} | ${run.passed} | ${run.failed} | ${run.skipped} |` : [],
  );
  const head = ['| Run | Passed | Failed | Skipped |', '| --- | --- | --- | --- |'];
  return [
    '## Testing',
    verdictLine,
    `Command: ${code(plan.command)}`,
    [...head, ...rows].join('\n'),
  ];
}

/** The model's title and description, and then what only the runner may say. */
export function pullRequestOf(description: string, evidence?: RepoEvidence): string {
  const [first = '', ...rest] = description.trim().split('\n');
  const heading = first.replace(/^[#*\s]+|\*+$/g, '').replace(/^title:[*\s]*/i, '');
  const title = oneLine(heading, TITLE_CHARACTERS);
  const body = [heading.length > TITLE_CHARACTERS ? heading : '', ...rest].join('\n').trim();
  const facts = evidence
    ? [
        ...section('Files', (evidence.patch?.files ?? []).map(code)),
        ...testing(evidence),
        ...section('Tests that now pass', evidence.counted.map(code)),
        ...section('Not verified', evidence.notVerified),
      ]
    : ['## Testing', 'No test was run.'];
  return `${[`# ${title || 'Change'}`, body, ...facts].filter(Boolean).join('\n\n')}\n`;
}
