import type { Brief } from '../../domain/ports/author';
import type { EditAssignment, RepoAssignment, Scene } from '../../domain/ports/repo-author';
import { clip } from '../../domain/repo/source-text';
import {
  CHARACTERS_PER_TOKEN,
  FAULTY_OUTPUT,
  fence,
  paragraphs,
  SAY_WHAT_IS_LEFT,
  type Background,
} from '../prompts/background';
import { temperatureFor } from '../prompts/prompt';
import { MOST_REWRITTEN_LINES } from './apply-edits';
import { changesIn, type RepoPrompt } from './prompt';
import { repoViewOf } from './view';

const MAX_TOKENS = 16_000;
/** The rest of the context is left for the reply. */
const PROMPT_SHARE = 0.7;
/** However large the context: a task's dozen calls have to fit its budget of tokens. */
const MOST_SHOWN_CHARACTERS = 60_000;
/** There may be six analyses, and none of them writes code. */
const ANALYSIS_CHARACTERS = 15_000;
const LEAST_SHOWN_CHARACTERS = 1500;

const ASKING =
  'If you must see more first, reply with nothing but lines such as "NEED: path", "NEED: path:line" or "NEED: text to search for".';

const FORMAT = `Put each file's path alone on the line before its code fence, in backticks if it has a space. A fence has four backticks, or more than any run of them inside it. Give a new file whole. Change an existing file with blocks like this one, whose SEARCH lines stand in it exactly once:

path/to/file
\`\`\`\`
<<<<<<< SEARCH
old lines
======= WITH
new lines
>>>>>>> REPLACE
\`\`\`\`

An empty SEARCH adds to the file's end. A file of under ${MOST_REWRITTEN_LINES} lines that you saw whole may also be given whole, with nothing left out. The line "DELETE path" removes a file. Fence nothing else. ${SAY_WHAT_IS_LEFT}`;

const MARKS = 'A mark such as [secret-1] stands for a credential. Leave it where it is.';

function testing({ job, plan, survey, existingTests = 'keep' }: Scene): string {
  const aim =
    job === 'tests'
      ? 'Write the tests that were asked for.'
      : `Write a few tests that fail now and will pass once the request is met. Test only what the request settles. ${FAULTY_OUTPUT}`;
  const runner = plan ? ` They are run by \`${plan.command}\` (${plan.framework}).` : '';
  const inSource = survey.sources[0]?.endsWith('.rs')
    ? ", or to a source file's `#[cfg(test)]` module"
    : '';
  const expectations =
    existingTests === 'keep'
      ? 'What an existing test expects may not change; if the request needs that, say so.'
      : 'Change what an existing test expects only where the request changes that behaviour.';
  return `${aim}${runner} Follow the existing tests in place, name and style: make a new test file, or add cases, rows or assertions anywhere in an existing one${inSource}. ${expectations} Change no other code. Import what does not exist yet by name, from where it will be.`;
}

function rulesOf(
  { job, existingTests = 'keep' }: Scene,
  { mayAmendTests }: EditAssignment,
): string {
  const older =
    existingTests === 'keep' || job !== 'fix'
      ? "Do not touch the repository's own tests or their fixtures."
      : "Change what one of the repository's own tests expects only where the request changes that behaviour.";
  return [
    "Change as little as you can, in the repository's own style.",
    mayAmendTests
      ? 'You may also edit the new tests, for instance to satisfy a formatter, but they must check no less.'
      : 'Leave the new tests as they are.',
    older,
    "Do not touch the runner's configuration, and never special-case a test.",
    job === 'fix' &&
      'If you need a package, add it to the manifest; the lock file is made for you.',
  ]
    .filter(Boolean)
    .join(' ');
}

function editing(scene: Scene, assignment: EditAssignment): string {
  const { step, newTests, failures } = assignment;
  if (step === 'red') return testing(scene);
  const added = Object.keys(changesIn(newTests)).join(', ');
  const aims = {
    green: `Make the change${added && `, so that the new tests in ${added} pass`}.`,
    repair: 'The files are shown with your change so far. Correct it.',
    refactor: 'Refactor as asked, with exactly the same behaviour.',
  };
  return paragraphs(
    failures && `The tests now say:\n${failures}`,
    `${aims[step]} ${rulesOf(scene, assignment)}`,
  );
}

function instructionFor(scene: Scene, assignment: RepoAssignment, room: number): string {
  switch (assignment.step) {
    case 'answer':
      return 'Answer this directly, in Markdown.';
    case 'review':
      return 'Review the code. List each finding with its file and line, most serious first. Say so if there is none. Do not rewrite the code.';
    case 'specification':
      return `Write the specification of this change: a numbered list of short, testable requirements, then any assumptions under "## Assumptions". Add nothing that was not asked for. ${FAULTY_OUTPUT} No code.`;
    case 'analysis':
      return `Analyse these requirements:\n${assignment.requirements}\n\nName the edge cases to test and the existing behaviour that must stay, in a few lines. No code.`;
    case 'pseudocode':
      return 'Outline the change under the heading "# Pseudocode", in a few lines. For a fault, name its cause first. No real code.';
    case 'architecture':
      return 'Under the heading "# Architecture", list the path of each file to change or add, with one line on why, and the exact signature of whatever is new. No bodies.';
    case 'completion':
      return paragraphs(
        assignment.code && `The patch:\n${fence(clip(assignment.code, room), 'diff')}`,
        'Describe this change for a pull request: a title of at most 70 characters on the first line, then a short paragraph on what changed and why. Say nothing about test results.',
      );
    default:
      return paragraphs(
        editing(scene, {
          ...assignment,
          failures: assignment.failures && clip(assignment.failures, room / 4),
        }),
        assignment.rejected && `An earlier reply was rejected, because ${assignment.rejected}.`,
        FORMAT,
      );
  }
}

/** For a model that writes its reply from the start, and can ask for more files. */
export async function openRepoPrompt(
  brief: Brief,
  scene: Scene,
  assignment: RepoAssignment,
  { request, documents }: Background,
  contextTokens: number,
): Promise<RepoPrompt> {
  const whole = contextTokens * CHARACTERS_PER_TOKEN * PROMPT_SHARE - request.length;
  const within = (room: number): number =>
    Math.floor(Math.min(MOST_SHOWN_CHARACTERS, Math.max(LEAST_SHOWN_CHARACTERS, room)));
  const notes = clip(documents, within(whole / 4));
  const instruction = instructionFor(scene, assignment, within(whole - notes.length));
  const edit = 'draw' in assignment ? assignment : undefined;
  const settings = { maxTokens: MAX_TOKENS, temperature: temperatureFor(edit?.draw ?? 0) };
  if (assignment.step === 'completion') {
    return { ...settings, text: paragraphs(request, notes, instruction) };
  }
  const asking = scene.mustAnswer ? 'No more can be shown, so answer now.' : ASKING;
  const room = within(whole - notes.length - instruction.length - asking.length);
  const view = await repoViewOf(
    scene,
    { ...changesIn(edit?.newTests), ...changesIn(edit?.changes) },
    paragraphs(...brief.guidance, brief.architecture, edit?.failures, edit?.rejected),
    assignment.step === 'analysis' ? Math.min(room, ANALYSIS_CHARACTERS) : room,
  );
  const directory = scene.plan?.directory;
  const text = paragraphs(
    request,
    view.text,
    view.text.includes('[secret-') && MARKS,
    directory &&
      `Work in ${directory}/, where the tests are run. Give every path from the repository's root.`,
    notes,
    instruction,
    asking,
  );
  return { ...settings, text, seenWhole: view.seenWhole };
}
