import { basename, dirname } from 'node:path';
import { loadRepoConfig } from '../../config';
import { EXIT, UsageError } from '../failures';
import type { Invocation } from '../invocation';
import { checkList } from '../output/check-list';
import { safeLine } from '../output/safe-text';
import { isUrl } from '../task-flags';
import type { Verification } from '../verify/verify-delivery';

export interface VerifyFlags {
  json?: boolean;
  repo?: string;
}

async function runAgain(
  invocation: Invocation,
  folder: string,
  repo?: string,
): Promise<Verification> {
  const { createTestRunner, createPatchTester } = await import('../../verification.js');
  const { readRepoClaims } = await import('../verify/evidence-file.js');
  const evidence = readRepoClaims(folder);
  if (!evidence) {
    if (repo !== undefined) throw new UsageError('This delivery is not a patch. Leave out --repo.');
    const { verifyDelivery } = await import('../verify/verify-delivery.js');
    const runner = createTestRunner();
    invocation.onExit(() => runner.sandbox.close());
    return verifyDelivery(folder, runner);
  }
  if (repo === undefined || isUrl(repo)) {
    throw new UsageError(
      'This delivery is a patch. Give --repo a clone or an archive of its repository.',
    );
  }
  const { packRepository } = await import('../files/repository.js');
  const { verifyPatch } = await import('../verify/verify-patch.js');
  const { repo: settings, repoTests } = loadRepoConfig();
  const { archive } = await packRepository(repo, settings, invocation.config.dataDir);
  const tester = createPatchTester(repoTests);
  return verifyPatch(folder, evidence, { archive, settings, tester });
}

export async function verify(
  invocation: Invocation,
  path: string,
  flags: VerifyFlags,
): Promise<number> {
  const { terminal, activity } = invocation;
  activity.begin('Running the tests again');
  const folder = basename(path) === 'evidence.json' ? dirname(path) : path;
  const verification = await runAgain(invocation, folder, flags.repo);
  activity.end();

  const { holds, verdict, checks, notVerified } = verification;
  const verified = holds && verdict !== 'failed' && verdict !== 'untested';
  const code = verified ? EXIT.ok : EXIT.failed;
  if (flags.json) {
    terminal.json({ verified, ...verification });
    return code;
  }
  const colors = terminal.resultColors;
  if (checks.length > 0) terminal.result(`${checkList(checks, colors)}\n`);
  if (verified) {
    terminal.result(colors.green(`Verified: the verdict "${verdict}" holds.`));
    for (const gap of notVerified) terminal.result(`Outside the proof: ${safeLine(gap)}`);
  } else {
    const why = holds ? `the task's own verdict is "${verdict}"` : 'the evidence does not hold';
    terminal.result(colors.red(`Not verified: ${why}.`));
  }
  return code;
}
