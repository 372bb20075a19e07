import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Verdict } from '../../domain/judge/evidence';
import { EXTENSIONS } from '../../domain/language';
import { basisOf } from '../../domain/sparc/verdict';
import { withoutHollow } from '../../judge/module/cheats';
import { judgeModule } from '../../judge/module/subject';
import type { TestRunner } from '../../app/test-runner';
import { checkFile, type ReportLine } from './delivered-files';
import { checkUndisputedCopy } from './disputes';
import { findingKindsOf, readClaims, type Claims } from './evidence-file';
import { replaySuite, type Replay } from './replay-suite';

export interface Verification {
  /** Whether the files and the new runs bear the evidence out, whatever its verdict. */
  holds: boolean;
  verdict: Verdict | 'unproven';
  checks: ReportLine[];
  notVerified: string[];
}

export async function verifyDelivery(folder: string, runner: TestRunner): Promise<Verification> {
  await runner.loadReaders();
  const claims = readClaims(folder);
  const code = claims.code && checkFile(folder, claims.code.file, [claims.code.sha256]);
  const suites = claims.suites.map((suite) => ({
    suite,
    ...checkFile(folder, suite.file, [suite.testsSha256]),
  }));
  const named = claims.disputed.flatMap(({ witnesses = [] }) => witnesses);
  const witnesses = [...new Map(named.map(({ file, sha256 }) => [file, sha256]))].map(
    ([file, sha256]) => checkFile(folder, file, [sha256]),
  );
  const checks = [...(code ? [code] : []), ...suites, ...witnesses].map(({ check }) => check);
  checks.push(...checkGreenCode(folder, claims));
  const holds = (): boolean => checks.every(({ result }) => result !== 'wrong');

  // A changed file is somebody else's code, and running it would prove nothing about this evidence.
  if (holds()) {
    const outlined = suites.map(({ suite: { suite, file }, text = '' }) => ({
      suite,
      file,
      tests: runner.outlineTests(claims.language, text),
    }));
    const replays: Replay[] = [];
    const isGenerated = ({ suite }: (typeof suites)[number]): boolean =>
      suite.suite === 'generated-tests';
    // The generated tests go last: a witness against them must pass all the others.
    for (const { suite, text = '' } of suites.toSorted(
      (a, b) => +isGenerated(a) - +isGenerated(b),
    )) {
      const others = outlined.filter(({ file }) => file !== suite.file);
      replays.push(
        await replaySuite(runner, claims, suite, {
          tests: text,
          code: code?.text,
          others,
          // Earlier tasks' tests may have been trimmed to the delivered code.
          stronger: replays
            .filter(({ found }) => found.suite !== 'earlier-tests')
            .map(({ proven }) => proven),
          witnesses: witnesses.flatMap((witness) => witness.text ?? []),
        }),
      );
    }
    checks.push(...replays.flatMap((replay) => replay.checks));
    const generated = suites.find(isGenerated);
    checks.push(...checkUndisputedCopy(folder, claims, generated?.text, runner));
    const objection = await objectionToVerdict(claims, replays, code?.text);
    if (objection) {
      checks.push({
        result: 'wrong',
        text: `the verdict is "${claims.verdict}", but ${objection}`,
      });
    }
  }
  return { holds: holds(), verdict: claims.verdict, checks, notVerified: claims.notVerified };
}

/** The code from before the refactoring is not judged, but it is what the tests import. */
function checkGreenCode(folder: string, { language, code, runs }: Claims): ReportLine[] {
  const name = `implementation.${EXTENSIONS[language]}`;
  if (!code || code.file === name || !existsSync(join(folder, name))) return [];
  const hashes = runs.filter(({ stub }) => !stub).map(({ codeSha256 }) => codeSha256);
  return [checkFile(folder, name, [code.sha256, ...hashes]).check];
}

async function objectionToVerdict(
  claims: Claims,
  replays: Replay[],
  text = '',
): Promise<string | undefined> {
  const { verdict, basis, code, changedTests = [] } = claims;
  const found = replays.map((replay) => replay.found);
  if (verdict === 'failed' || verdict === 'untested') return undefined;
  if (found.length === 0) return 'it lists no tests';
  if (verdict === 'tests-only') {
    return found.some(({ counted }) => counted.length > 0) ? undefined : 'no tests are red';
  }
  if (!code) return 'it names no code';
  const files = new Set(found.map(({ file }) => file));
  const dropped = claims.runs.find(
    ({ file, stub, codeSha256 }) => !stub && codeSha256 === code.sha256 && !files.has(file),
  );
  if (dropped) return `${dropped.file} was run on this code and is left out of the suites`;
  if (verdict === 'preserved') {
    return found.every(({ met }) => met) ? undefined : 'the code does not pass every suite';
  }
  const suites = replays.flatMap(({ onCode }) => onCode ?? []);
  const earlier: Record<string, string[]> = {};
  for (const { kind, file, proof } of suites)
    if (kind === 'earlier-tests') earlier[file] = [...proof.tests];
  // The earlier tests that were dropped are not delivered, so the evidence's own list has to do.
  for (const { test, path = '' } of changedTests)
    (earlier[path] ??= []).push(test.slice(`${path} > `.length));
  const policy = { existingTests: 'update' as const, judgedFor: findingKindsOf(claims) };
  const module = {
    file: `implementation.${EXTENSIONS[claims.language]}`,
    code: text,
    suites,
    earlier,
  };
  const { verdict: earned, findings } = await judgeModule(module, policy);
  if (earned !== verdict) return `these runs give "${earned === 'unproven' ? 'failed' : earned}"`;
  const rests = basisOf(found.map((suite) => withoutHollow(suite, findings)));
  return rests === basis ? undefined : `its basis is ${rests}, not ${basis}`;
}
