import {
  declaredInterface,
  mendCode,
  readCode,
  readProse,
  loadReaders,
} from '../../../src/model/reading';

beforeAll(loadReaders);

const TS = { language: 'typescript', names: ['add'] } as const;
const PY = { language: 'python', names: ['add'] } as const;
const BARE = 'function add(a, b) {\n  return a + b;\n}\n';
const ADD = `export ${BARE}`;
const DEF = 'def add(a, b):\n    return a + b\n';
const fence = (code, label = 'ts') => `\`\`\`${label}\n${code}\`\`\`\n`;

describe('readProse', () => {
  const NESTED = `# Plan\n\n${fence(ADD)}\nDone.`;

  test.each([
    ['<think>\nHmm.\n</think>\n\n# Plan', '# Plan'],
    ['<THINK>Hmm.</THINK># Plan', '# Plan'],
    ['Hmm.\n</think>\n# Plan', '# Plan'],
    ['<think>\nHmm, cut off', ''],
    ['# Plan\n<thinking>\nHmm', '# Plan'],
    ['\uFEFF```markdown\r\n# Plan\r\n```\r\n', '# Plan'],
    ['```md\n# Plan', '# Plan'],
    [fence(`${NESTED}\n`, 'markdown'), NESTED],
  ])('%j loses its wrapping', (reply, prose) => expect(readProse(reply)).toBe(prose));

  test.each([
    NESTED,
    `${fence(ADD)}and\n${fence(ADD).trim()}`,
    'It strips `<think>` and `</think>` tags.',
    `Input:\n${fence('<think>\nx\n</think>\n', 'text')}Done.`,
  ])('%j is kept whole', (reply) => expect(readProse(reply)).toBe(reply));
});

describe('readCode', () => {
  const TESTS = "import { add } from './implementation';\ntest('adds', () => add(1, 2));\n";
  const DRAFT = 'function add() {}\n';

  test.each([
    ['no fence', ADD],
    ['CRLF and a BOM', `\uFEFF${fence(ADD).replaceAll('\n', '\r\n')}`],
    ['prose and no fence', `Here it is:\n\n${ADD}\nThis function adds two numbers.`],
    ['an unclosed fence', `Sure!\n\`\`\`ts\n${ADD}`],
    ['only a closing fence', `${ADD}\`\`\`\nIt adds.\n${fence('add(1, 2);\n')}`],
    ['fences glued to text', `Here: \`\`\`ts\n${ADD.trim()}\`\`\``],
    ['an indented fence', `1. Code:\n${fence(ADD).replace(/^/gm, '    ')}`],
    ['code tags', `Sure.\n[CODE]\n${ADD}[/CODE]\nBye.`],
    ['an unclosed code tag', `[CODE]\n${ADD}`],
    ['an end token', `${ADD}</s>`],
    ['a draft in reasoning', `${fence(ADD)}<think>\n${fence(DRAFT)}</think>`],
    ['echoed tests and usage', fence(TESTS) + fence(ADD) + fence('const sum = add(1, 2);\n')],
    ['the faulty version first', `Before:\n${fence(DRAFT)}After:\n${fence(ADD)}`],
    ['a signature afterwards', fence(ADD) + fence('function add(a, b);\n')],
    ['a second version cut off', `${fence(ADD)}\`\`\`ts\nfunction add(a, b) {\n  ret`],
    ['another language', fence(ADD) + fence(DEF, 'python')],
  ])('finds the module despite %s', (_name, reply) => {
    expect(readCode(reply, TS)).toBe(ADD);
    if (!reply.includes('Before:')) expect(readCode(reply, { ...TS, names: [] })).toBe(ADD);
  });

  test.each([
    DEF,
    `Here it is:\n${DEF}\nThis function adds.`,
    `[PYTHON]\n${DEF}[/PYTHON]\n[TESTS]\nassert add(1, 2) == 3\n[/TESTS]`,
    fence(DEF, 'python') + fence('from implementation import add\nprint(add(1, 2))\n', 'python'),
  ])('finds Python in %j', (reply) => expect(readCode(reply, PY)).toBe(DEF));

  test('fences and tags within the code do not cut it', () => {
    const script = `/**\n * \`\`\`ts\n * add(1, 2)\n * \`\`\`\n */\n${ADD}const page = \`\n<think>\n<code>\n\`;\n`;
    const python =
      'def add(a, b):\n    """\n    ```\n    add(1, 2)\n    ```\n    """\n    return a + b\n';
    expect([script, fence(script)].map((reply) => readCode(reply, TS))).toEqual([script, script]);
    expect([python, fence(python, 'py')].map((r) => readCode(r, PY))).toEqual([python, python]);
  });

  test('a helper in a fence of its own is not lost', () => {
    const helper = 'const sum = (a, b) => a + b;\n';
    const main = 'export const add = (a, b) => sum(a, b);\n';
    expect(readCode(`${fence(helper)}Then:\n${fence(main)}`, TS)).toBe(`${helper}\n${main}`);
  });

  test.each(['', 'I cannot help with that.', fence(TESTS), `<think>\n${fence(ADD)}`])(
    '%j holds no code',
    (reply) => expect(readCode(reply, TS)).toBeUndefined(),
  );
});

describe('mendCode', () => {
  test.each([
    [BARE, ADD],
    [`/** Adds. */\nasync ${BARE}`, `/** Adds. */\nexport async ${BARE}`],
    [`export default ${BARE}`, ADD],
    ['export default (a, b) => a + b;', 'export const add = (a, b) => a + b;\n'],
    [`${BARE}module.exports = { add };`, `${BARE}export { add };\n`],
    [`${BARE}module.exports = add;`, `${BARE}export { add };\n`],
    [`${ADD}export default add;`, ADD],
    ['exports.add = (a, b) => a + b;', 'export const add = (a, b) => a + b;\n'],
    [
      'module.exports = { add(a) { return a; } };',
      'export const add = function (a) { return a; };\n',
    ],
    [`const { join } = require('path');\n${ADD}`, `import { join } from 'node:path';\n${ADD}`],
    [`import { add } from './implementation';\n${ADD}`, ADD],
    [`${BARE}\n// Usage\nconst a = 1;\nconst c = add(a, 2);\nconsole.log(c); // 3\n`, ADD],
    [`${BARE}console.log(add(1, 2));\nmodule.exports = { add };`, `${BARE}export { add };\n`],
    [
      'export const add = (a) => a + step;\nconst step = 1;\nconsole.log(step);',
      'export const add = (a) => a + step;\nconst step = 1;\n',
    ],
  ])('%j becomes a module', (code, mended) => {
    expect(mendCode(code, TS)).toBe(mended);
    expect(mendCode(mended, TS)).toBe(mended);
  });

  test.each([
    ADD.replaceAll('\n', '\r\n'),
    `${ADD}process.exit(0);`,
    `${ADD}console.log(process.exit(0));`,
    `${ADD}while (true) {}`,
    `${ADD}const unused = 1;`,
    `function helper() {}\n${ADD}`,
  ])('%j is left alone', (code) => expect(mendCode(code, TS)).toBe(code));

  test('with no names, functions and classes are exported, but chosen privacy is kept', () => {
    const target = { ...TS, names: [] };
    expect(mendCode(`const N = 1;\nclass A {}\n${BARE}`, target)).toBe(
      `const N = 1;\nexport class A {}\n${ADD}`,
    );
    const clean = `${BARE}export const twice = (a) => add(a, a);\n`;
    expect(mendCode(clean, target)).toBe(clean);
  });

  test('Python loses its printed usage and nothing else', () => {
    const usage = '\n# Usage\na = 1\nc = add(a,\n  2)\nprint(f"{c}")  # 3\n';
    expect(mendCode(`from implementation import add\n${DEF}${usage}`, PY)).toBe(DEF);
    const kept = `${DEF}import sys\nsys.exit(0)\n`;
    expect(mendCode(kept, PY)).toBe(kept);
  });
});

describe('declaredInterface', () => {
  test.each([
    [fence(ADD), 'export function add(a, b)'],
    [fence('function add<T>(a: T): { sum: T };\n'), 'function add<T>(a: T): { sum: T }'],
    [fence('const add = (a: number): number => a;\n'), 'const add = (a: number): number'],
    ['- `function add(a, b)` uses `slice(i, j)`.', 'function add(a, b)'],
    ['Exports `add(a: number): number`; see `slice(i, j)`.', 'function add(a: number): number'],
    ['Exports `add(a, b)`, so `sum(1, 2)` is 3.', 'function add(a, b)'],
    [
      fence(
        'class add {\n  private n = 0;\n  constructor(n: number) {}\n  get(): number { return 1; }\n}\n',
      ),
      'class add {\n  constructor(n: number);\n  get(): number;\n}',
    ],
  ])('reads %j', (text, signature) => {
    expect(declaredInterface('typescript', text)).toEqual({
      names: ['add'],
      signatures: [signature],
    });
  });

  test('reads Python with and without bodies', () => {
    const code =
      'def add(a: int) -> int\nclass Box:\n    def get(self): ...\n    def _own(self): ...\n';
    expect(declaredInterface('python', fence(code, 'python'))).toEqual({
      names: ['add', 'Box'],
      signatures: ['def add(a: int) -> int', 'class Box:\n    def get(self)'],
    });
  });

  test('prose about functions declares none', () => {
    const text = 'The function adds (quickly).\nfunction names are short.';
    expect(declaredInterface('typescript', text).names).toEqual([]);
  });
});
