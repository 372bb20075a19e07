import { Option } from 'commander';
import { REPO_JOBS } from '../../domain/repo/job';
import { UsageError } from '../failures';
import { prepareFolder } from '../files/delivery';
import { readBytes, readText } from '../files/request-parts';
import type { Invocation } from '../invocation';
import { safeLine } from '../output/safe-text';
import { isUrl, oneOf, testOptions, trimmed } from '../task-flags';
import type { CheckFlags } from './run-check';

export const CHECK_HELP = `
Examples:
  $ sparc check                       the uncommitted work
  $ sparc check --base main           this branch, as a pull request would show it
  $ sparc check --patch fix.patch --out proof

Exit codes: 0 passed, passed-with-test-changes, preserved or tests-only; 1 failed or unproven; 2 usage.`;

export function checkOptions(path: (text: string) => string): Option[] {
  const option = (flags: string, help: string, parse: (text: string) => string): Option =>
    new Option(flags, help).argParser(parse);
  return [
    option('--repo <dir>', 'the repository, or a package in it; default: the working folder', path),
    option(
      '--directory <path>',
      'the package to test; default: the folder given as --repo',
      trimmed,
    ),
    option('--patch <file>', 'a patch to check, or - for standard input', path).conflicts('base'),
    option(
      '--base <ref>',
      'check all that was done since the work left this branch or commit',
      trimmed,
    ),
    option(
      '--head <ref>',
      'with --base: the last commit to check; default: the work tree',
      trimmed,
    ),
    option('-f, --file <path>', 'read the request from a file', path),
    option('--job <kind>', `${REPO_JOBS.join(', ')}; default: from the patch`, oneOf(REPO_JOBS)),
    // With no task to wait in, there is nobody to ask.
    ...testOptions().filter(({ long }) => long !== '--existing-tests'),
    option(
      '--existing-tests <rule>',
      "keep or update: may what the base's tests expect change; default: keep",
      oneOf(['keep', 'update']),
    ),
    new Option('--independent', 'also have the model write tests, without seeing the patch'),
    option('-o, --out <dir>', 'write the evidence, the patch, a summary and SARIF here', path),
    new Option('--json', 'print the evidence as JSON'),
  ];
}

function subjectOf({ patch, base, head = 'the work tree' }: CheckFlags): string {
  if (patch !== undefined) return patch === '-' ? 'the patch on standard input' : patch;
  return base === undefined ? 'the uncommitted work' : `${head} against ${base}`;
}

export async function check(
  invocation: Invocation,
  words: string[],
  flags: CheckFlags,
): Promise<number> {
  const { repo = '', patch, base, head, file, independent, out } = flags;
  if (head !== undefined && base === undefined) throw new UsageError('--head needs --base.');
  if (isUrl(repo)) throw new UsageError('A check needs a folder. Clone the repository first.');
  if (patch === '-' && (file ?? words.join()) === '-') {
    throw new UsageError('Standard input can hold the patch or the request, not both.');
  }
  const hasRequest = file !== undefined || words.join('').trim() !== '';
  if (independent && !hasRequest) {
    throw new UsageError(
      '--independent needs a request. Say in quotes what the patch is meant to do.',
    );
  }
  invocation.terminal.progress(`Checking ${safeLine(subjectOf(flags))}.`);
  const request = hasRequest ? await readText(words, file) : undefined;
  const bytes = patch === undefined ? undefined : await readBytes(patch);
  if (out !== undefined) prepareFolder(out);
  // The judge and its toolchains take a while to load, and no other command should wait for that.
  const { runCheck } = await import('./run-check.js');
  return runCheck(invocation, flags, { request, patch: bytes });
}
