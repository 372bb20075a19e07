import { Command, CommanderError } from 'commander';
import { runProgram } from '../../../src/cli/program';
import {
  codeIn,
  inlineTokensOf,
  namesUnder,
  PAGES,
  rowsUnder,
  shellBlocksOf,
  textOf,
} from './pages';

const CLI = 'docs/reference/cli.md';
const TASKS = 'docs/reference/tasks.md';

// The real command line reads the arguments, and then does nothing.
const { action } = Command.prototype;
jest.spyOn(Command.prototype, 'action').mockImplementation(function (this: Command) {
  return action.call(this, () => undefined);
});
jest.spyOn(Command.prototype, 'hook').mockReturnThis();
const parsing = jest.spyOn(Command.prototype, 'parseAsync');

async function refusalOf(args: string[]) {
  const terminal = { result() {}, progress() {} };
  return runProgram({ terminal, config: {} } as any, args).then(
    () => undefined,
    (error: CommanderError) => error,
  );
}

/** The arguments of each `sparc` command in a text, up to a comment, a redirection or a pipe. */
function commandsIn(text: string) {
  const commands = text.matchAll(/(?:^|\| |npx |-- |worker )(?:npm run sparc --|sparc) (.+)/gm);
  return [...commands].map(([, rest]) => {
    const words = rest.match(/"[^"]*"|'[^']*'|\S+/g)!;
    const end = words.findIndex((word) => /^[#>|]/.test(word));
    return (end < 0 ? words : words.slice(0, end)).map((it) => it.replace(/^(["'])(.*)\1$/, '$2'));
  });
}

const spansOf = (page: string) =>
  inlineTokensOf(page).flatMap(({ type, content }) => (type === 'code_inline' ? [content] : []));

let commands: readonly Command[];

beforeAll(async () => {
  await refusalOf(['doctor']);
  ({ commands } = parsing.mock.contexts[0] as Command);
});

test('the reference has every command and flag, and no other', () => {
  const firstWord = (text: string) => text.split(' ')[0];
  const options = commands.flatMap((command) => command.options);
  const flags = [
    ...namesUnder(CLI, 'Flag'),
    ...namesUnder(TASKS, 'Option', 1),
    ...namesUnder(TASKS, '`budget`', 1),
  ];
  expect(new Set(namesUnder(CLI, 'Command').map(firstWord))).toEqual(
    new Set(commands.map((command) => command.name())),
  );
  expect(new Set(flags.map(firstWord))).toEqual(new Set(options.map(({ long }) => long)));

  const documented = rowsUnder(CLI, 'Flag').flatMap(([names, meaning]) => {
    const [, value] = /default is (\w+)/.exec(meaning) ?? [];
    return value ? [`${firstWord(codeIn(names).at(-1)!)} ${value}`] : [];
  });
  const withDefaults = options.filter(({ defaultValue }) => defaultValue !== undefined);
  expect(documented).toEqual(withDefaults.map((it) => `${it.long} ${it.defaultValue}`));
});

test('the command line refuses no command that a page shows', async () => {
  const refused: string[] = [];
  let count = 0;
  for (const page of PAGES) {
    const typed = shellBlocksOf(page).flatMap(({ script }) => commandsIn(script));
    for (const args of [...typed, ...spansOf(page).flatMap(commandsIn)]) {
      const refusal = await refusalOf(args);
      // A sentence may name a command or a flag without its arguments.
      const isOnlyNamed = !typed.includes(args) && /missingArgument/i.test(refusal?.code ?? '');
      if (refusal && !isOnlyNamed) refused.push(`${page}: ${args.join(' ')}: ${refusal.message}`);
      count++;
    }
  }
  expect(refused).toEqual([]);
  expect(count).toBeGreaterThan(50);
});

test('no page names an npm script that does not exist', () => {
  const { scripts } = JSON.parse(textOf('package.json'));
  const named = PAGES.flatMap((page) => textOf(page).match(/(?<=npm run )[\w:]+/g) ?? []);
  expect(named).toContain('sparc');
  expect(named.filter((name) => !(name in scripts))).toEqual([]);
});
