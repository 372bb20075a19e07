import type { Brief } from '../../../src/domain/ports/author';
import type { ModelRequest } from '../../../src/domain/ports/model';
import type { RepoAssignment, Scene } from '../../../src/domain/ports/repo-author';
import { surveyOf } from '../../../src/domain/repo/survey';
import { createRepoAuthor } from '../../../src/model/repo/author';
import { repoOf } from './fixtures';

const PAGES = `import { clamp } from './math.js';

export function paginate(rows, size) {
  const braces = /[}]/;
  return rows.slice(0, size - 1);
}

export const other = () => 1;
`;
const LONG = Array.from({ length: 3000 }, (_, n) => `export const v${n} = ${n};\n`).join('');
const FILES = {
  '.env': 'PAGINATION_KEY=hunter2\n',
  'README.md': '# Title\n',
  'src/long.js': LONG,
  'src/math.js': 'export function clamp() {}\n',
  'src/pages.js': PAGES,
  'src/users.js': 'export function login() {}\n',
  'test/pages.test.js':
    "import assert from 'node:assert';\nimport { paginate } from '../src/pages.js';\n\ntest('a', () => assert.ok(paginate));\n",
  'test/users.test.js': "import { login } from '../src/users.js';\n",
};
const REQUEST = 'Pagination drops the last row.';
const GREEN = { step: 'green', draw: 0 } as const;

interface Setup {
  files?: Record<string, string>;
  request?: string;
  takesPrefix?: boolean;
  contextTokens?: number;
  scene?: Partial<Scene>;
  cutOff?: boolean;
}

async function write(text: string, assignment: RepoAssignment = GREEN, setup: Setup = {}) {
  const { files = FILES, request = REQUEST, takesPrefix = false, contextTokens = 8192 } = setup;
  let asked!: ModelRequest;
  const generate = async (sent: ModelRequest) => {
    asked = sent;
    return { text, cutOff: setup.cutOff ?? false, inputTokens: 1, outputTokens: 1, durationMs: 1 };
  };
  const profile = async () => ({ name: 'm', contextTokens, takesPrefix, concurrency: 1 });
  const author = createRepoAuthor({ generate } as any, { profile });
  const repo = repoOf(files);
  const plan = { framework: 'node:test', command: 'node --test' } as const;
  const survey = await surveyOf(repo, request);
  const scene: Scene = { repo, job: 'fix', survey, plan, asked: [], ...setup.scene };
  const lists = {
    earlierRequests: [],
    attachments: [],
    callerTests: [],
    conventions: [],
    guidance: [],
  };
  const brief: Brief = { language: 'javascript', size: 'small', request, ...lists };
  const draft = await author.write('task', brief, scene, assignment, {});
  const examples = await author.exampleTests(brief, scene);
  return { ...draft, asked, survey, examples, changes: JSON.parse(draft.content) };
}

const block = (path: string, search: string, replace: string) =>
  `${path}\n\`\`\`js\n<<<<<<< SEARCH\n${search}=======\n${replace}>>>>>>> REPLACE\n\`\`\`\n`;
const FIXED = PAGES.replace('size - 1', 'size');

describe('context', () => {
  test('holds the file in question, what it imports, its test, and no secret', async () => {
    const { survey, asked } = await write('', GREEN, { scene: { asked: ['.env', 'hunter2'] } });
    expect(survey).toMatchObject({ neighbour: 'test/pages.test.js' });
    expect(survey.sources[0]).toBe('src/pages.js');
    for (const shown of [PAGES, FILES['src/math.js'], FILES['test/pages.test.js']]) {
      expect(asked.prompt).toContain(shown);
    }
    expect(asked.prompt).not.toContain('PAGINATION_KEY');
  });

  test.each([2048, 4096, 32_000])('stays within %d tokens', async (contextTokens) => {
    const scene = { asked: ['src/long.js:2000', 'v2999'] };
    const assignment = { ...GREEN, failures: 'failed '.repeat(20_000) };
    const { asked } = await write('', assignment, { contextTokens, scene });
    expect(asked.prompt.length / 3 + asked.maxTokens).toBeLessThan(contextTokens);
    expect(asked.prompt.length / 3).toBeLessThan(contextTokens * 0.75);
    expect(asked.prompt).toContain('v2999 = 2999');
  });

  test('grows by what the model asks for', async () => {
    expect((await write('NEED: `src/long.js:2000`\n- NEED: login')).wants).toEqual([
      'src/long.js:2000',
      'login',
    ]);
    const { asked } = await write('', GREEN, { scene: { asked: ['src/long.js:2000'] } });
    expect(asked.prompt).toContain('v1999 = 1999');
  });
});

describe('a reply', () => {
  test.each([
    'src/pages.js',
    '**File: `./src/pages.js`**',
    '### src\\pages.js\n',
    'Here is `src/pages.js`:',
    '<think>a.js\n```\nx\n```\n</think>\nsrc/pages.js',
  ])('may give its path as %j', async (line) => {
    const reply = `${line}\n\`\`\`js\n${FIXED}\`\`\`\nRun:\n\`\`\`sh\nnpm test\n\`\`\``;
    const { changes } = await write(reply.replaceAll('\n', '\r\n'));
    expect(changes).toEqual({ 'src/pages.js': FIXED });
  });

  test('may replace, with the wrong indent too, and add and delete', async () => {
    const reply =
      block('src/pages.js', 'return rows.slice(0, size - 1);\n', 'return rows.slice(0, size);\n') +
      block('src/long.js', 'export const v7 = 7;\n', "export const v7 = '$&';\n") +
      'DELETE src/users.js\ndocs/a.md\n```md\nUse:\n```js\nf();\n```\n```\n';
    expect((await write(reply)).changes).toEqual({
      'src/pages.js': FIXED,
      'src/long.js': LONG.replace('v7 = 7', () => "v7 = '$&'"),
      'src/users.js': null,
      'docs/a.md': 'Use:\n```js\nf();\n```\n',
    });
  });

  test.each([
    ['no file with its path', `\`\`\`js\n${FIXED}\`\`\``],
    ['does not have the SEARCH text', block('src/pages.js', 'nothing\n', 'x\n')],
    ['more than once', block('src/pages.js', 'rows\n', 'x\n')],
    ['lacks its', 'src/pages.js\n```\n<<<<<<< SEARCH\nrows\n```'],
    ['is long', 'src/long.js\n```js\nexport const v0 = 1;\n```'],
    ['not shown whole', '.env\n```\nA=1\n```'],
    ['leaves out part', 'src/pages.js\n```js\nconst a = 1;\n// ... rest of the file\n```'],
  ])('is refused: %s', async (problem, reply) => {
    expect((await write(reply)).problem).toContain(problem);
  });

  test('that was cut off in a file is not used', async () => {
    const draft = await write(`src/pages.js\n\`\`\`js\n${FIXED}`, GREEN, { cutOff: true });
    expect(draft.problem).toContain('cut off');
  });

  test('may repeat the frozen tests, but not take them back', async () => {
    const path = 'test/users.test.js';
    const assignment = { ...GREEN, newTests: JSON.stringify({ [path]: 'frozen\n' }) };
    const giving = (text: string) =>
      write(`${path}\n\`\`\`\n${text}\`\`\`\nsrc/pages.js\n\`\`\`\n${FIXED}\`\`\``, assignment);
    expect((await giving('frozen\n')).changes).toEqual({ 'src/pages.js': FIXED });
    expect((await giving(FILES[path])).problem).toContain('frozen');
  });
});

describe('a small model', () => {
  const request = 'Fix `paginate`. paginate([1, 2], 2) should be [1, 2].';
  const small = { takesPrefix: true, request };
  const BODY =
    '\n  const braces = /[}]/;\n  return rows.slice(0, size);\n}\n\nalert(paginate([]));\n';

  test('writes one function, whose start is written for it', async () => {
    const { asked, changes } = await write(BODY, GREEN, small);
    expect(asked.prefix).toBe('src/pages.js\n```js\nexport function paginate(rows, size) {');
    expect(asked.prompt).toContain('size - 1');
    expect(changes).toEqual({ 'src/pages.js': FIXED });
  });

  test('does not see the faulty body in most draws, and each starts with the request', async () => {
    const draws = [0, 1, 2, 3, 4, 5, 6, 7].map((draw) => write(BODY, { ...GREEN, draw }, small));
    const prompts = (await Promise.all(draws)).map(({ asked }) => asked.prompt);
    expect(prompts.filter((prompt) => !prompt.includes('size - 1'))).toHaveLength(5);
    expect(prompts.every((prompt) => prompt.startsWith(request) && prompt.length < 400)).toBe(true);
  });

  test('keeps a helper that it wrote, and loses an unfinished function', async () => {
    const helped = await write(
      '\n  return take(rows);\n}\n\nfunction take(a) {\n  return a;\n}',
      GREEN,
      small,
    );
    expect(helped.changes['src/pages.js']).toContain(
      '}\n\nfunction take(a) {\n  return a;\n}\n\nexport const other',
    );
    expect((await write('\n  if (rows) {\n', GREEN, small)).problem).toContain('not finished');
  });

  test("gets the request's examples as tests, in the file that tests the function", async () => {
    const path = 'test/pages.test.js';
    expect((await write(BODY, GREEN, small)).examples).toEqual({
      [path]: `${FILES[path]}\ntest('paginate([1, 2], 2)', () => {\n  assert.deepStrictEqual(paginate([1, 2], 2), [1, 2]);\n});\n`,
    });
  });

  test('adds a function to a Python module', async () => {
    const files = { 'pkg/m.py': 'def one():\n    return 1\n' };
    const setup = {
      takesPrefix: true,
      files,
      request: 'Add a function double(n). double(2) is 4.',
    };
    const { changes, examples } = await write(
      'n):\n    return 2 * n\n\nx = double(1)',
      GREEN,
      setup,
    );
    expect(changes['pkg/m.py']).toBe(
      'def one():\n    return 1\n\n\ndef double(n):\n    return 2 * n\n',
    );
    expect(examples?.['tests/test_m.py']).toMatch(
      /^from pkg\.m import double\n[^]*assert double\(2\) == 4\n$/,
    );
  });
});
