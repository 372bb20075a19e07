import type { Finding } from '../../domain/judge/findings';
import type { RepoEvidence } from '../../domain/repo/evidence';
import type { Evidence } from '../../domain/judge/evidence';
import type { TaskState } from '../../domain/task';
import type { WireTask } from '../client/wire';
import { bytesOf, isAgentsQuestion, stateOf, textOf } from '../client/wire';
import { countOf, formatDollars, formatDuration, wrap } from './format';
import { nextSteps, type NextStepOptions } from './next-steps';
import { safeLine, safeText } from './safe-text';
import type { Colors } from './terminal';

const LABEL_WIDTH = 14;
const MOST_LISTED = 10;
/** The parts of a task's last message that get rows of their own. */
const SAID_BY_EVIDENCE =
  /^Verdict: [a-z-]+\. ?| Retry with the right value as guidance.*|\n(?:Set aside "|Changed test: "|Not verified: ).*/g;

export interface SummaryOptions extends NextStepOptions {
  colors: Colors;
  /** Absent in a pipe, where lines stay whole. */
  columns?: number;
}

type ShownEvidence = Partial<Evidence & Pick<RepoEvidence, 'plan' | 'patch' | 'repository'>>;

export function paintState(state: TaskState, colors: Colors, text: string = state): string {
  if (state === 'completed') return colors.green(text);
  if (state === 'failed' || state === 'rejected') return colors.red(text);
  return state === 'working' || state === 'submitted' ? colors.cyan(text) : colors.yellow(text);
}

/** How a task stands, what that is worth, where its files are and what to type next. */
export function summarize(task: WireTask, options: SummaryOptions): string {
  const { colors, delivery, columns = Infinity } = options;
  const state = stateOf(task.status);
  const evidence = evidenceOf(task);
  const notes = (evidence?.authorNotes ?? []).map(safeText);
  const said = notes.reduce(
    (text, note) => text.replace(`\nThe model notes: ${note}`, ''),
    safeText(textOf(task.status.message)),
  );
  // A question is the model's own text, and stays whole.
  const hasRows = evidence && !isAgentsQuestion(task);
  const message = (hasRows ? said.replace(SAID_BY_EVIDENCE, '') : said).trim();
  // A long message may have been cut within a note.
  const unsaid = notes.filter(
    (note) => !safeLine(message).includes(`The model notes: ${safeLine(note).slice(0, 40)}`),
  );
  const changed = (evidence?.changedTests ?? []).map(({ test, how }) => `"${test}" ${how}`);
  // The rest have rows of their own, or for a module are summed up under "Not verified".
  const findings = (evidence?.findings ?? [])
    .filter(({ kind, blocks }) => blocks || (evidence?.plan && kind !== 'changed-test'))
    .map(findingText);
  const names = (task.artifacts ?? []).map((artifact) => artifact.name ?? artifact.artifactId);
  const basis = evidence?.basis && evidence.basis !== 'none' ? ` (basis: ${evidence.basis})` : '';
  const rows: [string, (string | undefined)[]][] = [
    ['Memory key', [task.metadata?.memoryKey]],
    ['Phase', [state === 'completed' ? undefined : task.metadata?.sparc?.phase]],
    ['Verdict', [evidence?.verdict && `${evidence.verdict}${basis}`]],
    ['Tested with', [evidence?.plan?.command]],
    ['Patch', [evidence?.patch?.files.join(', ')]],
    ['Findings', firstOf(findings)],
    ['Changed tests', firstOf(changed)],
    ['Model notes', unsaid],
    ['Set aside', (evidence?.disputed ?? []).map(({ test, reason }) => `${test}: ${reason}`)],
    ['Not verified', evidence?.notVerified ?? []],
    ['Context', [task.contextId]],
    ['Cost', [costOf(task)]],
    ['Successor', [task.metadata?.sparc?.successor]],
    delivery?.files.length
      ? ['Files', [delivery.folder, delivery.files.join(', ')]]
      : ['Artifacts', [names.join(', ')]],
    ['Project', [delivery?.project]],
    ['Next', nextSteps(task, options, evidence?.question)],
  ];
  const lines = rows.flatMap(([label, values]) =>
    values
      .filter((value): value is string => typeof value === 'string' && value !== '')
      // A command that is broken over lines cannot be pasted.
      .flatMap((value) =>
        wrap(safeLine(value), label === 'Next' ? Infinity : columns - LABEL_WIDTH - 2),
      )
      .map((line, index) => {
        const heading = (index === 0 ? label : '').padEnd(LABEL_WIDTH);
        return `  ${colors.dim(heading)}${line}`;
      }),
  );
  const verb = state === 'input-required' ? 'is waiting for input' : state;
  const heading = colors.bold(`Task ${safeLine(task.id)} ${paintState(state, colors, verb)}`);
  const paragraph = message ? message.split('\n').flatMap((line) => wrap(line, columns)) : [];
  return [heading, ...paragraph, ...(lines.length ? ['', ...lines] : [])].join('\n');
}

/** The one artifact worth reading when no folder was asked for: the answer, the judged code or the patch. */
export function mainArtifactOf(task: WireTask): Buffer | undefined {
  if (stateOf(task.status) !== 'completed') return undefined;
  const artifacts = task.artifacts ?? [];
  const evidence = evidenceOf(task);
  // The patch among a review's artifacts is the caller's own.
  const review = artifacts.find(({ name }) => name === 'review.md')?.name;
  const name = review ?? evidence?.patch?.file ?? evidence?.code?.file ?? 'implementation';
  const main =
    artifacts.length === 1
      ? artifacts[0]
      : artifacts.find((artifact) => artifact.name?.startsWith(name));
  return main && Buffer.concat((main.parts ?? []).map(bytesOf));
}

export function evidenceOf(task: WireTask): ShownEvidence | undefined {
  const artifact = task.artifacts?.find(({ name }) => name === 'evidence.json');
  return artifact?.parts?.[0]?.data as ShownEvidence | undefined;
}

function findingText({ kind, message, path, line }: Finding): string {
  const place = path ? ` (${path}${line ? `:${line}` : ''})` : '';
  return `${kind}: ${message}${place}`;
}

function firstOf(lines: string[]): string[] {
  const more = lines.length - MOST_LISTED;
  return more > 0 ? [...lines.slice(0, MOST_LISTED), `and ${more} more, in evidence.json`] : lines;
}

function costOf({ metadata }: WireTask): string | undefined {
  const metrics = metadata?.currentMetrics ?? metadata?.metrics;
  if (!metrics?.modelCalls) return undefined;
  const tokens = countOf(metrics.inputTokens + metrics.outputTokens, 'token');
  const price = typeof metrics.costUsd === 'number' ? `, ${formatDollars(metrics.costUsd)}` : '';
  return `${formatDuration(metrics.durationMs)}, ${countOf(metrics.modelCalls, 'model call')}, ${tokens}${price}`;
}
