import { createJudgeTools, type JudgeTools } from '../../app/verification';
import { VERSION } from '../../app/version';
import { loadRepoConfig } from '../../config';
import type { Files } from '../../domain/ports/repo';
import type { RepoEvidence } from '../../domain/repo/evidence';
import type { JobKind } from '../../domain/repo/job';
import { projectFilesOf } from '../../domain/repo/file-names';
import { folderOf, isDocument } from '../../domain/repo/paths';
import { EVIDENCE_FILE, PATCH_FILE } from '../../domain/sparc/artifacts';
import {
  CHECK_SUMMARY_FILE,
  checkPatch,
  INDEPENDENT_TESTS_FILE,
  isAccepted,
  SARIF_FILE,
  sarifOf,
  summaryOf,
  type CheckedPatch,
  type IndependentAuthor,
} from '../../judge/check';
import { diffWithoutSecrets } from '../../secrets';
import { repoOf, type RepoSettings } from '../../workspace';
import { EXIT } from '../failures';
import { deliverFiles } from '../files/delivery';
import type { Invocation } from '../invocation';
import { shellWord } from '../../domain/shell-word';
import { safeJson, safeLine } from '../output/safe-text';
import type { RetryableFlags } from '../task-flags';
import { answerOf } from './answer';
import { readWork, type Work } from './read-work';

export interface CheckFlags extends RetryableFlags {
  repo?: string;
  directory?: string;
  patch?: string;
  base?: string;
  head?: string;
  file?: string;
  job?: JobKind;
  existingTests?: 'keep' | 'update';
  independent?: boolean;
  out?: string;
  json?: boolean;
}

/** Typed in `src/`, the command means the package around that. */
function packageAround(base: Files, manifests: string[], folder = ''): string | undefined {
  if (folder === '') return undefined;
  const isPackage = manifests.some((name) => base.read(`${folder}/${name}`));
  return isPackage ? folder : packageAround(base, manifests, folderOf(folder));
}

/** Strikes the credentials of the base, and those that the patch brings. */
async function strikeOf(
  tools: JudgeTools,
  { base, change }: Work,
  settings: RepoSettings,
): Promise<(text: string) => string> {
  const brought = new Map([...change].flatMap(([path, file]) => (file ? [[path, file]] : [])));
  const ofBase = await tools.strikeOf(base);
  const ofPatch = await tools.strikeOf(await repoOf(brought, settings));
  return (text) => ofPatch(ofBase(text));
}

async function modelFor(invocation: Invocation, signal: AbortSignal): Promise<IndependentAuthor> {
  const { openIndependentAuthor } = await import('../../app/independent-author.js');
  return openIndependentAuthor(
    signal,
    (progress) => invocation.activity.report(progress),
    (model) => invocation.onExit(() => model.close()),
  );
}

function filesOf({ evidence, patch, independentTests }: CheckedPatch): Map<string, Buffer> {
  const files = new Map([
    [EVIDENCE_FILE, Buffer.from(`${safeJson(evidence)}\n`)],
    [PATCH_FILE, Buffer.from(patch)],
    [CHECK_SUMMARY_FILE, Buffer.from(summaryOf(evidence))],
    [SARIF_FILE, Buffer.from(`${safeJson(sarifOf(evidence, VERSION))}\n`)],
  ]);
  if (independentTests) files.set(INDEPENDENT_TESTS_FILE, Buffer.from(independentTests));
  return files;
}

/** What to do about an `unproven` that the patch's author may not have expected. */
function adviceOn({ verdict, patch, tests }: RepoEvidence, flags: CheckFlags): string | undefined {
  const files = patch?.files ?? [];
  if (files.length === 0 && (flags.patch ?? flags.base) === undefined) {
    return 'All work is committed. To check commits, name their base: --base main.';
  }
  if (verdict !== 'unproven' || tests.length > 0 || files.every(isDocument)) return undefined;
  return 'Add a test that fails without the patch. If it is to change no behaviour, use --job refactor.';
}

export async function runCheck(
  invocation: Invocation,
  flags: CheckFlags,
  { request, patch }: { request?: string; patch?: Uint8Array },
): Promise<number> {
  const { config, terminal, activity } = invocation;
  const { repo = config.typedIn ?? '.', out, job, existingTests, testCommand, testReport } = flags;
  const { repo: settings, repoTests } = loadRepoConfig();
  activity.begin('Reading the repository');
  const work = await readWork({ ...flags, repo, patch }, settings, config.dataDir);
  const { base, change } = work;
  if (work.wasApplied) terminal.notice('The patch is applied already, so it is taken off a copy.');

  const stopper = new AbortController();
  const { signal } = stopper;
  const tools = createJudgeTools(repoTests);
  const manifests = projectFilesOf(tools.runner.fileNames);
  const around =
    flags.repo === undefined ? packageAround(base, manifests, work.directory) : work.directory;
  const testing = {
    directory: (flags.directory ?? around)?.replace(/^\.(?:\/|$)|\/+$/g, '') || undefined,
    testCommand,
    testReport,
    checks: flags.checks === false ? [] : flags.check,
  };
  const checking = checkPatch(
    {
      base: { ...base, diff: (part) => diffWithoutSecrets(base, part) },
      testing,
      runner: tools.runner,
      strike: await strikeOf(tools, work, settings),
      signal,
      onProgress: (text) => activity.begin(text),
    },
    change,
    {
      request,
      job,
      existingTests,
      mutationSeconds: flags.mutationSeconds,
      origin: { commit: work.commit },
      gaps: work.notes,
      independent: flags.independent ? await modelFor(invocation, signal) : undefined,
    },
  );
  // After Ctrl-C, the sandbox is ended and its copies are removed.
  invocation.onExit(async () => {
    stopper.abort();
    await checking.catch(() => undefined);
  });
  const checked = await checking;
  activity.end();

  const { evidence } = checked;
  if (flags.json) terminal.json(evidence);
  else terminal.result(answerOf(evidence, terminal.resultColors, terminal.resultColumns));
  const advice = adviceOn(evidence, flags);
  if (advice) terminal.notice(advice);
  if (out !== undefined) {
    const { files, movedAside } = deliverFiles(filesOf(checked), out);
    for (const { from, to } of movedAside) {
      terminal.notice(`The ${from} that was in ${out} is kept as ${to}.`);
    }
    const again = ['sparc', 'verify', out, '--repo', repo].map(shellWord).join(' ');
    const next = isAccepted(evidence) ? ` To run it again: ${again}` : '';
    terminal.progress(safeLine(`Wrote ${files.join(', ')} to ${out}.${next}`));
  }
  return isAccepted(evidence) ? EXIT.ok : EXIT.failed;
}
