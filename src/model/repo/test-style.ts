import type { CallCheck } from '../../domain/ports/author';
import type { Scene } from '../../domain/ports/repo-author';
import {
  belongsToTests,
  dialectOf,
  folderOf,
  joinPath,
  relativePath,
  stemOf,
} from '../../domain/repo/paths';
import { mentions } from '../../domain/repo/source-text';
import { languageOf } from '../../domain/repo/symbols';
import { importsInFile } from '../../syntax/imports';
import type { Focus } from './focus';

/** Where tests of a function go, and how this repository would write them. */
export interface TestStyle {
  path: string;
  /** All that comes before the new tests: an existing file, or a new one's imports. */
  head: string;
  isNew: boolean;
  /** How a test begins. */
  opening: string;
  /** For tests that stand inside a class or a module: what closes it. */
  tail?: string;
  write(check: CallCheck): string;
}

const snakeCase = (text: string): string =>
  (text.match(/[A-Z]?[a-z\d]+|[A-Z]+/g) ?? []).join('_').toLowerCase().slice(0, 60);

function newPath({ repo, plan, survey: { neighbour } }: Scene, { path, dialect }: Focus): string {
  const model = neighbour && dialectOf(neighbour) === dialect ? neighbour : undefined;
  const standsApart = model ? belongsToTests(`${folderOf(model)}/`) : true;
  const usual = joinPath(plan?.directory ?? '', dialect === 'python' ? 'tests' : 'test');
  const apart = model ? folderOf(model) : usual;
  const folder = dialect !== 'go' && standsApart ? apart : folderOf(path);
  const ending = /\.(?:test|spec)\.\w+$/.exec(model ?? '')?.[0] ?? path.replace(/.*\./, '.test.');
  for (let copy = 1; ; copy++) {
    const stem = stemOf(path) + (copy > 1 ? `_${copy}` : '');
    const names = { script: stem + ending, python: `test_${stem}.py`, go: `${stem}_test.go` };
    const candidate = [folder, names[dialect ?? 'script']].filter(Boolean).join('/');
    if (!repo.files.some((file) => file.path === candidate)) return candidate;
  }
}

async function scriptHead(
  { plan }: Scene,
  focus: Focus,
  path: string,
  neighbour: string,
): Promise<string> {
  const isModule = /^(?:import|export) /m.test(neighbour || focus.text);
  const bare = relativePath(folderOf(path), focus.path);
  const written = (await importsInFile(path, neighbour)).find(({ from }) =>
    from.startsWith('.'),
  )?.from;
  const ending =
    written === undefined ? /\.\w+$/.exec(bare)?.[0] : /\.[cm]?[jt]sx?$/.exec(written)?.[0];
  const take = (what: string, from: string): string =>
    isModule ? `import ${what} from '${from}';\n` : `const ${what} = require('${from}');\n`;
  const runners: Record<string, string> = {
    'node:test': take('{ test }', 'node:test') + take('assert', 'node:assert/strict'),
    vitest: take('{ expect, test }', 'vitest'),
    mocha: take('assert', 'node:assert/strict'),
    ava: take('test', 'ava'),
  };
  const runner = runners[plan?.framework ?? ''] ?? '';
  return runner + take(`{ ${focus.name} }`, bare.replace(/\.\w+$/, ending ?? ''));
}

function isFraction(canonical: string): boolean {
  return /^-?\d+(?:\.\d+(?:e-\d+)?|e-\d+)$/.test(canonical);
}

type Asserter = 'expect(' | 'assert.' | 't.';

const ASSERTERS: Record<string, Asserter> = { 'node:test': 'assert.', mocha: 'assert.', ava: 't.' };

function scriptTest(runner: string, asserter: Asserter, { call, expected }: CallCheck): string {
  const isClose = `Math.abs(${call} / ${expected} - 1) < 1e-9`;
  const [exact, close] = {
    'expect(': [
      `expect(${call}).toEqual(${expected});`,
      `expect(${call}).toBeCloseTo(${expected}, 9);`,
    ],
    'assert.': [`assert.deepStrictEqual(${call}, ${expected});`, `assert.ok(${isClose});`],
    't.': [`t.deepEqual(${call}, ${expected});`, `t.true(${isClose});`],
  }[asserter];
  const title = call.replace(/['\\]/g, '\\$&');
  return `\n${runner}('${title}', (${asserter === 't.' ? 't' : ''}) => {\n  ${isFraction(expected) ? close : exact}\n});\n`;
}

function pythonTest({ call, expected }: CallCheck): string {
  const holds = isFraction(expected)
    ? `abs(${call} / ${expected} - 1) < 1e-9`
    : `${call} == ${expected}`;
  // Calls that differ only in signs or brackets must not share a name.
  const mark = [...call].reduce((sum, it) => (sum * 31 + it.charCodeAt(0)) % 1000, 0);
  return `\n\ndef test_${snakeCase(call)}_${mark}():\n    assert ${holds}\n`;
}

/** A Rust test goes in a module at the end of its source file, where it can call anything there. */
function rustStyle({ path, text }: Focus): TestStyle {
  let name = 'tests';
  while (mentions(text, `mod ${name}`)) name = `more_${name}`;
  const head = `${text.trimEnd()}\n\n#[cfg(test)]\nmod ${name} {\n    use super::*;\n`;
  return {
    path,
    head,
    isNew: false,
    opening: '\n    #[test]\n    fn ',
    tail: '}\n',
    write: () => '',
  };
}

/** A Java test gets a class of its own in the same package, with the JUnit that the project uses. */
async function javaStyle({ repo, survey }: Scene, { path, text }: Focus): Promise<TestStyle> {
  const isJUnit4 = (await repo.readText(survey.neighbour ?? ''))?.includes('org.junit.Test;');
  const [junit, assertions] = isJUnit4
    ? ['org.junit', 'Assert']
    : ['org.junit.jupiter.api', 'Assertions'];
  const folder = folderOf(path).replace(/(?<=^|\/)src\/main\//, 'src/test/');
  let name = `${stemOf(path)}Test`;
  while (repo.read(`${folder}/${name}.java`)) name = name.replace(/Test$/, 'MoreTest');
  const imports = `import static ${junit}.${assertions}.*;\n\nimport ${junit}.Test;`;
  const head = `${/^package .*;/m.exec(text)?.[0] ?? ''}\n\n${imports}\n\npublic class ${name} {\n`;
  return {
    path: `${folder}/${name}.java`,
    head: head.trimStart(),
    isNew: true,
    opening: '\n    @Test\n    public void ',
    tail: '}\n',
    write: () => '',
  };
}

export async function testStyleOf(scene: Scene, focus: Focus): Promise<TestStyle> {
  if (languageOf(focus.path) === 'rust') return rustStyle(focus);
  if (languageOf(focus.path) === 'java') return javaStyle(scene, focus);
  const { neighbour = '' } = scene.survey;
  const text =
    (dialectOf(neighbour) === focus.dialect && (await scene.repo.readText(neighbour))) || '';
  const hasIt = (await importsInFile(neighbour, text)).some(({ names }) =>
    names.includes(focus.name ?? ''),
  );
  const fresh = { path: newPath(scene, focus), isNew: true };
  const existing = { path: neighbour, head: `${text.trimEnd()}\n`, isNew: false };

  if (focus.dialect === 'go') {
    const head = `${/^package \w+/m.exec(focus.text)?.[0]}\n\nimport "testing"\n`;
    return { ...fresh, head, opening: '\nfunc Test', write: () => '' };
  }
  if (focus.dialect === 'python') {
    const module = relativePath(scene.plan?.directory ?? '', focus.path)
      .replace(/^\.\//, '')
      .replace(/^src\/|(?:\/__init__)?\.py$/g, '')
      .replaceAll('/', '.');
    const place = hasIt ? existing : { ...fresh, head: `from ${module} import ${focus.name}\n` };
    return { ...place, opening: '\n\ndef test_', write: pythonTest };
  }
  const framework = scene.plan?.framework ?? '';
  const asserter = ASSERTERS[framework] ?? 'expect(';
  const runner = /^\s*(test|it)\(/m.exec(text)?.[1];
  const fits = hasIt && runner && text.includes(asserter);
  const place = fits
    ? existing
    : { ...fresh, head: await scriptHead(scene, focus, fresh.path, text) };
  const name = fits ? runner : framework === 'mocha' ? 'it' : 'test';
  return { ...place, opening: `\n${name}('`, write: (check) => scriptTest(name, asserter, check) };
}
