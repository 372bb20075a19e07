import type { Finding } from '../judge/findings';
import { isRepoEvidence, type RepoEvidence } from '../repo/evidence';
import { repoHeadline } from '../repo/report';
import {
  SUITE_KINDS,
  type Evidence,
  type EvidenceSuite,
  type Strength,
  type SuiteKind,
  type Verdict,
} from '../judge/evidence';

export const SUITE_TITLES: Record<SuiteKind, string> = {
  'caller-tests': "the caller's tests",
  'repo-tests': "the repository's tests",
  examples: "the request's examples",
  'earlier-tests': "the earlier tasks' tests",
  'generated-tests': 'the generated tests',
};

const MOST_CHANGES_SAID = 10;

export function basisOf(suites: EvidenceSuite[]): Evidence['basis'] {
  const proven = suites.filter(
    ({ suite, met, counted }) => met && counted.length > 0 && suite !== 'earlier-tests',
  );
  return SUITE_KINDS.find((kind) => proven.some(({ suite }) => suite === kind)) ?? 'none';
}

function whoAgreed({ agreedBy = [] }: EvidenceSuite): string {
  return agreedBy.length > 1
    ? `what ${agreedBy.length} candidates agree on`
    : 'what one candidate returns';
}

/** What the runs leave open, in sentences. */
export function gapsIn(verdict: Verdict, suites: EvidenceSuite[], strength?: Strength): string[] {
  if (verdict === 'untested') return ['No test was run against the code.'];
  if (verdict === 'tests-only') return ["The tests' expected values are the model's own."];
  const gaps = suites.flatMap(({ suite, file, met, counted }) => {
    if (!met) return [`No code passes ${file}.`];
    return counted.length > 0 || suite === 'earlier-tests'
      ? []
      : [`${file} passes, but was not seen to fail on empty stubs.`];
  });
  if (verdict === 'failed') return gaps;
  const agreed = suites.find(({ agreedBy }) => agreedBy);
  if (agreed) {
    gaps.push(`${agreed.file} only records ${whoAgreed(agreed)}, which may not be what you meant.`);
  }
  if (basisOf(suites) === 'generated-tests') {
    gaps.push(
      "No example was read in the request and no tests were sent, so every expected value is the model's own.",
    );
  }
  const { coverage, mutation } = strength ?? {};
  if (coverage && coverage.coveredLines < coverage.totalLines) {
    const missed = coverage.totalLines - coverage.coveredLines;
    gaps.push(`The generated tests do not reach ${missed} of ${coverage.totalLines} lines.`);
  }
  if (mutation && mutation.killed + mutation.survived === 0 && mutation.notTried > 0) {
    gaps.push('Time ran out before any deliberate fault was tried.');
  }
  if (mutation && mutation.survived > 0) {
    const tried = mutation.killed + mutation.survived;
    gaps.push(`The generated tests miss ${mutation.survived} of ${tried} deliberate faults.`);
  }
  return gaps;
}

/** The lines that the generated tests do not run, and the faults that they do not notice. */
export function findingsOf({ coverage, mutation }: Strength = {}, path?: string): Finding[] {
  const at = (kind: Finding['kind'], line: number, message: string): Finding => ({
    kind,
    blocks: false,
    message,
    path,
    line,
  });
  const missed = coverage?.uncoveredLines ?? [];
  return [
    ...missed.map((line) => at('unreached', line, 'No generated test runs this line')),
    ...(mutation?.survivors ?? [])
      .filter(({ line }) => !missed.includes(line))
      .map(({ line, change }) =>
        at('survivor', line, `No generated test notices the change of ${change}`),
      ),
  ];
}

function headline({ verdict, suites, disputed }: Evidence): string {
  const setAside = new Set(disputed.map(({ test }) => test));
  const list = SUITE_KINDS.flatMap((kind) => {
    const { length } = suites
      .filter(({ suite }) => suite === kind)
      .flatMap(({ counted }) => counted)
      .filter((name) => kind !== 'generated-tests' || !setAside.has(name));
    const agreed = suites.find(({ suite, agreedBy }) => suite === kind && agreedBy);
    const title = agreed ? `tests of ${whoAgreed(agreed)}` : SUITE_TITLES[kind];
    return length > 0 ? `${title} (${length})` : [];
  });
  switch (verdict) {
    case 'passed':
    case 'passed-with-disputes':
    case 'passed-with-test-changes':
      return `These failed on empty stubs and pass on the code: ${list.join(', ')}.`;
    case 'tests-only':
      return `These fail on empty stubs: ${list.join(', ')}.`;
    default:
      return '';
  }
}

export function verdictLine(evidence: Evidence | RepoEvidence): string {
  const proof = isRepoEvidence(evidence) ? repoHeadline(evidence) : headline(evidence);
  return `Verdict: ${evidence.verdict}. ${proof}`.trim();
}

/** The task's last message. */
export function summarize(evidence: Evidence | RepoEvidence): string {
  return [
    verdictLine(evidence),
    ...evidence.disputed.map(({ test, reason }) => `Set aside "${test}": ${reason}`),
    ...(evidence.changedTests ?? [])
      .slice(0, MOST_CHANGES_SAID)
      .map(({ test, how }) => `Changed test: "${test}" ${how}`),
    ...(evidence.authorNotes ?? []).map((note) => `The model notes: ${note}`),
    ...evidence.notVerified.map((gap) => `Not verified: ${gap}`),
  ].join('\n');
}
