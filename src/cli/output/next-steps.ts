import { resolve } from 'node:path';
import type { Disagreement } from '../../domain/judge/evidence';
import { asExample } from '../../domain/sparc/agreement';
import { PATCH_FILE } from '../../domain/sparc/artifacts';
import { MAX_MODEL_CALLS } from '../../domain/sparc/options';
import { isAgentsQuestion, stateOf, textOf, type WireTask } from '../client/wire';
import { shellWord } from '../../domain/shell-word';

export interface NextStepOptions {
  /** The folder that the artifacts were written to, and their names there. */
  delivery?: { folder: string; files: string[]; project?: string };
  /** The command line that runs a subcommand against the same server. */
  commandLine: (...words: string[]) => string;
  /** The root of the working tree that the patch is for, where it is known. */
  root?: string;
  /** The command itself goes on to apply the patch. */
  applies?: boolean;
}

const BUDGET_FLAGS: Record<string, string> = {
  maxModelCalls: '--max-model-calls',
  maxTokens: '--max-tokens',
  maxSeconds: '--max-seconds',
  maxCostUsd: '--max-cost',
};

/** A failure names the option that would cure it. */
const FLAGS_BY_CAUSE: [RegExp, string[]][] = [
  [/existingTests|--existing-tests/, ['--existing-tests', 'update']],
  [/testCommand|--test-command/, ['--test-command', 'COMMAND']],
  [/testReport|--test-report/, ['--test-command', 'COMMAND', '--test-report', 'FILE']],
  [/option checks|--check\b/, ['--check', 'COMMAND']],
  [/or the engine "steps"/, ['--engine', 'steps']],
];

/** A retry has the same request and repository, so it would fail the same way. */
const NEEDS_NEW_TASK =
  /option directory names|needs? a repository|The repository(?:'s (?:path|file|archive)| holds no files)|The (?:git bundle|archive's)|A ref is a branch|Redirects are not followed|Send it with a new messageId/;
const NEEDS_SETTING = /\b(?:SPARC_[A-Z_]+|[A-Z]+_API_KEY)\b|sparc doctor|\bInstall\b/;

/** The commands that can take a task further, with this command's own `--out` and `--apply`. */
export function nextSteps(
  task: WireTask,
  options: NextStepOptions,
  question?: Disagreement,
): string[] {
  const { delivery, commandLine, root, applies } = options;
  const kept = [
    ...(delivery ? ['--out', delivery.folder] : []),
    ...(applies && root ? ['--repo', root, '--apply'] : []),
  ];
  const command = (name: string, ...words: string[]): string =>
    commandLine(name, task.id, ...words, ...kept);
  const fetch =
    !delivery && task.artifacts?.length ? [commandLine('show', task.id, '--out', 'out')] : [];
  const said = textOf(task.status.message);
  const afterFailure = (): string[] => {
    if (question) {
      const answers = question.choices.map(({ value }) => asExample(question.call, value));
      return answers.map((answer) => command('retry', '--guidance', answer));
    }
    if (NEEDS_NEW_TASK.test(said))
      return [`Correct that, and start a new task with ${commandLine('run')}`];
    const cures = curingFlags(said).map((flags) => command('retry', ...flags));
    if (cures.length > 0) return cures;
    const first = NEEDS_SETTING.test(said)
      ? ['Make the change that is named above, and then:']
      : [];
    return [...first, command('retry')];
  };
  const successor = task.metadata?.sparc?.successor;
  switch (stateOf(task.status)) {
    case 'submitted':
    case 'working':
      return [command('watch')];
    case 'input-required':
      // The model's question may hold any words.
      if (isAgentsQuestion(task)) return [command('reply', 'TEXT')];
      if (/reply "retry"/i.test(said)) return [...afterFailure(), command('reply', 'TEXT')];
      return [
        ...(said.includes('"approve"') ? [command('reply', 'approve')] : []),
        command('reply', 'TEXT'),
      ];
    case 'failed':
      return successor ? [commandLine('watch', successor, ...kept)] : [...fetch, ...afterFailure()];
    case 'completed': {
      if (applies || !task.artifacts?.some(({ name }) => name === PATCH_FILE)) return fetch;
      if (root) return [...fetch, commandLine('show', task.id, '--repo', root, '--apply')];
      if (delivery?.project) return [];
      // It has to be typed in the repository's root, which may be elsewhere.
      return delivery ? [`git apply ${shellWord(resolve(delivery.folder, PATCH_FILE))}`] : fetch;
    }
    default:
      return fetch;
  }
}

/** The flags of each retry that could cure a failure. */
function curingFlags(cause: string): string[][] {
  const [, limit = '', reached] = /budget's (\w+) \(([\d.e-]+)\)/.exec(cause) ?? [];
  const flag = BUDGET_FLAGS[limit];
  const most = limit === 'maxModelCalls' ? MAX_MODEL_CALLS : 2 ** 31 - 1;
  if (flag) return [[flag, String(Math.min(Math.max(2 * Number(reached), 0.01), most))]];
  return FLAGS_BY_CAUSE.filter(([symptom]) => symptom.test(cause)).map(([, flags]) => flags);
}
