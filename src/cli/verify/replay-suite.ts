import type { StubKind, TestRun } from '../../domain/ports/sandbox';
import type { EvidenceSuite } from '../../domain/judge/evidence';
import { readSuiteRun, readStubRuns, tally } from '../../domain/sparc/gates';
import { runPastHangingTest } from '../../domain/sparc/hanging-tests';
import type { ModuleSuite } from '../../judge/module/subject';
import type { TestRunner } from '../../app/test-runner';
import type { ReportLine } from './delivered-files';
import { checkDisputes, type OutlinedSuite } from './disputes';
import type { Claims } from './evidence-file';
import { groundsFromWitnesses, type ProvenSuite } from './witnesses';

const NAMES_SHOWN = 5;

export interface Replay {
  /** The suite as these runs found it. */
  found: EvidenceSuite;
  checks: ReportLine[];
  proven: ProvenSuite;
  /** For the judge. Absent if no code was delivered. */
  onCode?: ModuleSuite;
}

type ClaimedSuite = Claims['suites'][number];

interface Delivered {
  tests: string;
  code?: string;
  others: OutlinedSuite[];
  /** The files that were replayed before this one. */
  stronger: ProvenSuite[];
  witnesses: string[];
}

/** Runs one test file on both stubs and on the delivered code, and holds the results to the claims. */
export async function replaySuite(
  runner: TestRunner,
  claims: Claims,
  suite: ClaimedSuite,
  { tests, code, others, stronger, witnesses }: Delivered,
): Promise<Replay> {
  const { language } = claims;
  const checks: ReportLine[] = [];
  const say = (result: ReportLine['result'], text: string): void =>
    void checks.push({ result, text: `${suite.file}: ${text}` });
  const recorded = claims.runs.filter(({ testsSha256 }) => testsSha256 === suite.testsSha256);
  const compare = (run: TestRun, where: string, records: Claims['runs']): void => {
    const { passed, failed } = tally(run);
    const last = records.at(-1);
    if (!last) return say('wrong', `the evidence records no run ${where}`);
    // How far a run got before it hit a limit depends on the machine.
    if (last.outcome !== 'finished' || (last.passed === passed && last.failed === failed)) return;
    say(
      'wrong',
      `${where}, ${passed} pass and ${failed} fail; the evidence says ${last.passed} and ${last.failed}`,
    );
  };
  const isGenerated = suite.suite === 'generated-tests';
  const runOn = (program: string, without: string[] = []): Promise<TestRun> =>
    isGenerated
      ? runPastHangingTest(
          { sandbox: runner.sandbox, reader: runner },
          { language, tests, code: program },
          without,
        )
      : runner.sandbox.runTests({ language, tests, code: program });
  const onStub = async (stub: StubKind): Promise<TestRun> => {
    const standIn = await runner.sandbox.stubFor(language, tests, stub);
    const run = await runOn(standIn);
    const records = recorded.filter((record) => record.stub === stub);
    compare(run, `on the stub that ${stub.replace('-', ' ')}`, records);
    return run;
  };

  const stubRuns = {
    throws: await onStub('throws'),
    returnsNothing: await onStub('returns-nothing'),
  };
  const outlines = runner.outlineTests(language, tests);
  const proof = readStubRuns(stubRuns, outlines);
  const counted = new Set(proof.counted);
  const uncounted = suite.counted.filter((name) => !counted.has(name));
  if (proof.problem) say(uncounted.length > 0 ? 'wrong' : 'note', `not red: ${proof.problem}`);
  else if (uncounted.length > 0) say('wrong', `counted as red, but not red: ${listed(uncounted)}`);
  else say('ok', `red: ${counted.size} of ${proof.tests.length} tests fail on a stub`);

  const disputed = isGenerated ? claims.disputed.map(({ test }) => test) : [];
  const proven = { tests, proof };
  // The delivered code must return what the witnesses do.
  const programs = [...new Set([...witnesses, code ?? []].flat())];
  const outvoted =
    isGenerated && witnesses.length > 0
      ? await groundsFromWitnesses(runner, claims, programs, proven, stronger)
      : [];
  for (const { result, text } of checkDisputes(disputed, outlines, proof, others, outvoted))
    say(result, text);
  const replay = (met: boolean): Replay => ({
    found: { ...suite, counted: proof.counted, met },
    checks,
    proven,
  });
  if (code === undefined) return replay(false);

  const run = await runOn(code, disputed);
  const { green, failing, problem } = readSuiteRun(proof, run, disputed);
  const records = recorded.filter((r) => !r.stub && r.codeSha256 === claims.code?.sha256);
  // A failed task's best attempt may not have reached every suite.
  if (suite.met || records.length > 0) compare(run, 'on the delivered code', records);
  const found = green
    ? `green: ${tally(run).passed} of ${run.cases.length} tests pass on ${claims.code?.file}`
    : `not green: ${problem ?? `failing: ${listed(failing)}`}`;
  if (suite.met && !green) say('wrong', `${found}; the evidence calls it met`);
  else say(green ? 'ok' : 'note', found);
  const onCode: ModuleSuite = {
    kind: suite.suite,
    file: suite.file,
    proof,
    disputed,
    tests,
    runOn: (other) => runOn(other, disputed),
    run: async (attempt) => (attempt === 0 ? run : runOn(code, disputed)),
  };
  return { ...replay(green), onCode };
}

function listed(names: string[]): string {
  const shown = names.slice(0, NAMES_SHOWN).map((name) => `"${name}"`);
  const more = names.length - shown.length;
  return shown.join(', ') + (more > 0 ? ` and ${more} more` : '');
}
