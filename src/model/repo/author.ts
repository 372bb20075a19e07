import { PermanentError } from '../../domain/errors';
import type { ModuleWriter, Draft } from '../../domain/ports/author';
import type { Model } from '../../domain/ports/model';
import type { Repo } from '../../domain/ports/repo';
import type { EditAssignment, RepoWriter } from '../../domain/ports/repo-author';
import type { RepoSecrets } from '../../domain/ports/secrets';
import { changesAsJson, dialectOf, splitChanges } from '../../domain/repo/paths';
import { oneLine } from '../../domain/repo/source-text';
import { exchangeOf } from '../../domain/task-transcript';
import { secrets } from '../../secrets';
import { replyRoom } from '../author';
import { CUT_OFF, proseIn } from '../drafts';
import { backgroundOf, paragraphs, SYSTEM } from '../prompts/background';
import { applyFileEdits, type Applied, type EditedFiles } from './apply-edits';
import { guidedRepoPrompt } from './guided-prompts';
import { exampleTests } from './guided-tests';
import { maskedAssignment, maskedBrief, maskedScene, unmasked } from './masking';
import { openRepoPrompt } from './open-prompts';
import { changesIn, type RepoPrompt } from './prompt';
import { readEdits, wantsIn } from './read-edits';

interface Reply {
  text: string;
  cutOff: boolean;
}

type Reading = Pick<Draft, 'content' | 'problem' | 'wants' | 'note'> & { notice?: string };

type Proposal = Applied & Pick<Draft, 'wants' | 'note'>;

/** The changes so far with the reply's laid over them. The frozen tests are not among them. */
async function proposalOf(
  files: Omit<EditedFiles, 'start' | 'seenWhole'>,
  prompt: RepoPrompt,
  assignment: EditAssignment,
  reply: Reply,
): Promise<Proposal> {
  const [tests, changes] = [changesIn(assignment.newTests), changesIn(assignment.changes)];
  if (prompt.toChanges) {
    const made = await prompt.toChanges(reply.text);
    if (typeof made === 'string') return { changes, problem: made };
    // A Python function that was cut off looks finished.
    const mayLackEnd =
      assignment.step !== 'red' && Object.keys(made).some((path) => dialectOf(path) === 'python');
    if (reply.cutOff && mayLackEnd) return { changes, problem: CUT_OFF };
    return { changes: { ...changes, ...made } };
  }
  // Even after a whole file, the next may have been about to start.
  if (reply.cutOff) return { changes, problem: `${CUT_OFF}; use small SEARCH and REPLACE blocks` };
  const start = { ...tests, ...changes };
  const paths = new Set([...files.repo.files.map(({ path }) => path), ...Object.keys(start)]);
  const { edits, problem, ...said } = readEdits(reply.text, (path) => paths.has(path));
  if (problem) return { ...said, changes, problem };

  const seenWhole = prompt.seenWhole ?? new Set();
  const applied = await applyFileEdits({ ...files, start, seenWhole }, edits);
  const dropped = Object.keys(tests).find((path) => !Object.hasOwn(applied.changes, path));
  if (dropped) return { ...said, changes, problem: `it takes the frozen tests out of ${dropped}` };
  // The model sees the frozen tests in place, and may well repeat them.
  const [, own] = splitChanges(applied.changes, (path) => applied.changes[path] === tests[path]);
  return { ...said, ...applied, changes: own };
}

/** `repo` and `assignment` are the real ones, with their secrets. */
async function readingOf(
  { changes, problem, unseen, wants = [], note }: Proposal,
  repo: Repo,
  assignment: EditAssignment,
  found: RepoSecrets,
): Promise<Reading> {
  const refuse = (reason: string): Reading => ({
    content: changesAsJson(changesIn(assignment.changes)),
    problem: oneLine(reason, 400).replace(/\.$/, ''),
    wants: unseen ? [unseen] : wants,
    note,
  });
  if (problem) return refuse(problem);
  const start = { ...changesIn(assignment.newTests), ...changesIn(assignment.changes) };
  const edits = await unmasked(changes, repo, start, found);
  if (typeof edits === 'string') return refuse(edits);
  try {
    await repo.changeOf(edits);
    return { content: changesAsJson(edits), note };
  } catch (error) {
    if (!(error instanceof PermanentError)) throw error;
    return refuse(error.message);
  }
}

/** Turns each step of a repository task into a prompt, and its reply into a document or changes. */
export function createRepoAuthor(model: Model, author: Pick<ModuleWriter, 'profile'>): RepoWriter {
  return {
    exampleTests,

    async write(taskId, realBrief, realScene, realAssignment, call) {
      const found = await secrets.of(realScene.repo);
      const brief = maskedBrief(realBrief, found);
      const scene = maskedScene(realScene, found);
      const assignment = maskedAssignment(realAssignment, found);
      const about = await author.profile(call.signal);
      const background = backgroundOf(brief, about.contextTokens);
      const prompt = about.takesPrefix
        ? await guidedRepoPrompt(brief, scene, assignment, background)
        : await openRepoPrompt(brief, scene, assignment, background, about.contextTokens);
      const { prefix = '' } = prompt;
      if (prefix) call.onText?.(prefix);
      const sent = found.mask(prompt.text);
      const said = { step: assignment.step, system: SYSTEM, prompt: sent, prefix: prompt.prefix };
      const answer = await model.generate(
        {
          taskId,
          ...said,
          stop: prompt.stop,
          temperature: prompt.temperature,
          maxTokens: replyRoom(prompt.maxTokens, prompt.text, about),
          seed: about.takesPrefix && 'draw' in assignment ? assignment.draw : undefined,
        },
        call,
      );
      const { text, cutOff, inputTokens, outputTokens, costUsd } = answer;
      const whole = prompt.finish?.(prefix + text) ?? prefix + text;
      const reply = { text: whole, cutOff };
      const request = paragraphs(brief.request, ...brief.guidance);
      const files = { repo: scene.repo, secrets: found, request };
      const { notice, ...reading }: Reading =
        'draw' in assignment && 'draw' in realAssignment
          ? await readingOf(
              await proposalOf(files, prompt, assignment, reply),
              realScene.repo,
              realAssignment,
              found,
            )
          : { ...proseIn(whole, cutOff, assignment.step), wants: wantsIn(whole) };
      const notices = [...background.notices, ...(notice ? [notice] : [])];
      const exchange = exchangeOf(said, answer);
      return { ...reading, notices, inputTokens, outputTokens, costUsd, exchange };
    },
  };
}
