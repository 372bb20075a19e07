import { basename, dirname } from 'node:path';
import { EXIT } from '../failures';
import type { Invocation } from '../invocation';
import { checkList } from '../output/terminal';
import { safeLine } from '../output/safe-text';

export interface VerifyFlags {
  json?: boolean;
  repo?: string;
}

export async function verify(
  invocation: Invocation,
  path: string,
  flags: VerifyFlags,
): Promise<number> {
  const { terminal, activity } = invocation;
  activity.begin('Running the tests again');
  const { runAgain } = await import('../verify/run-again.js');
  const folder = basename(path) === 'evidence.json' ? dirname(path) : path;
  const verification = await runAgain(invocation, folder, flags.repo);
  activity.end();

  const { holds, verdict, checks, notVerified } = verification;
  const verified = holds && !['failed', 'unproven', 'untested'].includes(verdict);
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
