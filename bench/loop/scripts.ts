import type { ScriptedCall } from '../../test/support/scripted-model';

/** A task, and the model's replies to it, in order. */
export interface Scenario {
  request: string;
  files: Record<string, string>;
  options: object;
  turns: ScriptedCall[][];
  /** Whether a command may end with an error, as red tests do. */
  mayFail?: boolean;
}

const submit = (text: string): ScriptedCall[] => [['submit', { text }]];
const pathOf = (number: number): string => `src/part${number % 100}/module${number}.js`;
const moduleOf = (number: number): string =>
  Array.from(
    { length: 20 },
    (_, index) => `export const value${number}_${index} = (rows) => rows.length + ${index};\n`,
  ).join('');

/** Each turn is the dearest kind: a command, which changes one more file and prints a kilobyte. */
export function longTask(files: number, turns: number): Scenario {
  const commands = Array.from({ length: turns }, (_, turn): ScriptedCall[] => {
    const command = `echo '// ${turn}' >>${pathOf(turn % files)}; cat ${pathOf(turn % files)}`;
    return [['bash', { command }]];
  });
  return {
    request: 'Add a comment to some modules.',
    files: Object.fromEntries(Array.from({ length: files }, (_, n) => [pathOf(n), moduleOf(n)])),
    options: { job: 'fix', sparcPhase: 'refinement', tddEnabled: false },
    turns: [...commands, submit('Done.')],
  };
}

const CODE = `/** Splits rows into pages of at most \`size\`. */
export function paginate(rows, size) {
  const pages = [];
  for (let at = 0; at < rows.length - 1; at += size) {
    pages.push(rows.slice(at, at + size));
  }
  return pages;
}

export function countPages(rows, size) {
  return Math.ceil((rows.length - 1) / size);
}
`;
const TESTS = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { countPages, paginate } from '../src/pages.js';

test('splits evenly', () => {
  assert.deepEqual(paginate([1, 2, 3, 4], 2), [[1, 2], [3, 4]]);
  assert.equal(countPages([1, 2, 3, 4], 2), 2);
});
`;
const NEW_TEST = `
test('keeps a last row that is alone on its page', () => {
  assert.deepEqual(paginate([1, 2, 3], 2), [[1, 2], [3]]);
  assert.equal(countPages([1, 2, 3], 2), 2);
});
`;
const RUN_TESTS: ScriptedCall[] = [['bash', { command: 'npm test' }]];

/** With every default: triage and all five phases, by a model that looks first and runs the tests. */
export const SMALL_FIX: Scenario = {
  request: 'Pagination drops the last row when it is alone on its page, and counts a page too few.',
  files: {
    'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }\n',
    'src/pages.js': CODE,
    'test/pages.test.js': TESTS,
  },
  options: {},
  mayFail: true,
  turns: [
    [['bash', { command: 'git grep -n -i page' }]],
    [
      ['read', { path: 'src/pages.js' }],
      ['read', { path: 'test/pages.test.js' }],
    ],
    submit('1. Every row is on a page.\n2. countPages counts every page.'),
    submit('Use rows.length, not rows.length - 1, in both functions.'),
    submit('Change src/pages.js. Add a test to test/pages.test.js.'),
    [['write', { path: 'test/pages.test.js', content: TESTS + NEW_TEST }]],
    RUN_TESTS,
    submit('Done.'),
    [
      ['edit', { path: 'src/pages.js', old: '< rows.length - 1', new: '< rows.length' }],
      ['edit', { path: 'src/pages.js', old: '(rows.length - 1)', new: 'rows.length' }],
    ],
    RUN_TESTS,
    submit('Done.'),
    submit('Done.'),
    submit('Keep the last row\n\nBoth functions stopped one row early.'),
  ],
};
