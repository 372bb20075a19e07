import type { TestOutline } from '../ports/author';
import { codeFiles } from './artifacts';
import type { Evidence } from '../judge/evidence';
import { EXTENSIONS } from '../language';
import { shellWord } from '../shell-word';
import { verdictLine } from './verdict';

export interface ReadmeSources {
  usage: string;
  requirements: string[];
  tests: TestOutline[];
  evidence?: Evidence;
}

const COMMON_WORDS = new Set(
  'the and for that with should must function return returns given when are from into each'.split(
    ' ',
  ),
);

const wordsOf = (text: string): Set<string> =>
  new Set(
    (text.toLowerCase().match(/[a-z]{3,}/g) ?? [])
      .filter((word) => !COMMON_WORDS.has(word))
      .map((word) => word.slice(0, 5)),
  );

/** The requirements that a test cites ("R2"), else the one that shares most words with its name. */
function requirementsOf(testName: string, requirements: Set<string>[]): number[] {
  const cited = [...testName.matchAll(/(?<![A-Za-z\d])R(\d+)/g)].map(
    (match) => Number(match[1]) - 1,
  );
  if (cited.length > 0) return cited;
  const words = [...wordsOf(testName)];
  const shared = requirements.map((other) => words.filter((word) => other.has(word)).length);
  const most = Math.max(0, ...shared);
  return most > 0 ? [shared.indexOf(most)] : [];
}

const cell = (text: string): string => text.replaceAll('|', '\\|').replaceAll(/\s+/g, ' ');

function requirementTable({ requirements, tests, evidence }: ReadmeSources): string {
  const disputed = new Set(evidence?.disputed.map(({ test }) => test));
  const words = requirements.map(wordsOf);
  const links = tests
    .filter(({ name }) => !disputed.has(name))
    .map(({ name }) => ({ name, to: requirementsOf(name, words) }));
  const titles = requirements.map((text, index) => cell(`R${index + 1}. ${text}`));
  const row = (title: string, matching: typeof links): string =>
    `| ${title} | ${matching.map(({ name }) => cell(name)).join('; ') || 'none by name'} |`;
  const table = (note: string, rows: string[]): string =>
    [`${note}\n`, '| Requirement | Tests |', '| --- | --- |', ...rows].join('\n');

  const unlinked = links.filter(({ to }) => !to.some((index) => index in requirements));
  if (links.length > 0 && unlinked.length === links.length) {
    const note = "The tests' names cite no requirement, so they were not matched one by one.";
    return table(note, [row(titles.join('<br>'), links)]);
  }
  return table('Tests are matched to requirements by their names.', [
    ...titles.map((title, index) =>
      row(
        title,
        links.filter(({ to }) => to.includes(index)),
      ),
    ),
    ...(unlinked.length > 0 ? [row('The request as a whole', unlinked)] : []),
  ]);
}

/** `./` keeps a name that starts with a dash from being read as an option. */
const asArgument = (file: string): string =>
  /^\w[\w.-]*$/.test(file) ? file : shellWord(`./${file}`);

/** The tests import `implementation`, so the final code is copied to a scratch folder by that name. */
function testCommand({ language, suites, code, disputed }: Evidence): string | undefined {
  if (!code || suites.length === 0) return undefined;
  const { undisputed } = codeFiles(language);
  const files = suites
    .map(({ suite, file }) => (suite === 'generated-tests' && disputed.length ? undisputed : file))
    .map(asArgument)
    .join(' ');
  const runner =
    language === 'python'
      ? 'python3 -m pytest -q'
      : 'npx -y deno@2.9.6 test --no-check --sloppy-imports --ignore-env';
  return (
    `(d=$(mktemp -d) && cp ${files} "$d" && cp ${code.file} "$d/implementation.${EXTENSIONS[language]}"` +
    ` && cd "$d" && ${runner} ${files})`
  );
}

export function composeReadme(sources: ReadmeSources): string {
  const { usage, requirements, evidence } = sources;
  const command = evidence && testCommand(evidence);
  const gaps = evidence
    ? [
        ...evidence.disputed.map(
          ({ test, reason }) =>
            `The test "${test}" was set aside, and the command leaves it out. ${reason}`,
        ),
        ...evidence.notVerified,
      ]
    : ['No test was run.'];
  const sections = [
    `# Usage\n\n${usage.trim()}`,
    evidence && `## Result\n\n${verdictLine(evidence)}`,
    command && `Run the tests on the final code, from this folder:\n\n\`\`\`sh\n${command}\n\`\`\``,
    requirements.length > 0 && `## Requirements and tests\n\n${requirementTable(sources)}`,
    `## Not verified\n\n${[...gaps, 'The usage text above was written by a model and not run.']
      .map((gap) => `- ${gap}`)
      .join('\n')}`,
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}
