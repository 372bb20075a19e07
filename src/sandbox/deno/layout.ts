import { randomBytes } from 'node:crypto';
import { EXTENSIONS, type Language } from '../../domain/language';

const ASSERT_NAMES = `AssertionError, deepEqual, deepStrictEqual, doesNotMatch, doesNotReject,
  doesNotThrow, equal, fail, ifError, match, notDeepEqual, notDeepStrictEqual, notEqual,
  notStrictEqual, ok, partialDeepStrictEqual, rejects, strict, strictEqual, throws`;
const TEST_NAMES = `after, afterEach, before, beforeEach, describe, it, mock, only, skip, suite,
  test, todo`;

// Each of these can read the runner's memory or reach a module past the import map.
const WITHHELD = ['inspector', 'inspector/promises', 'module', 'repl', 'v8'];

/** A run's files, by their paths within its folder. */
export interface RunLayout {
  /** All but the implementation and the tests, which are known later. */
  files: Record<string, string>;
  /** The only folder that stays readable once generated code runs. */
  codeFolder: string;
  /** Readable until then. Its name is random, so no import can name it beforehand. */
  testsFolder: string;
  implementation: string;
  tests: string;
  entry: string;
  importMap: string;
}

/** `runnerUrl` is the one module that may import the entry. */
export function layOut(language: Language, runnerUrl: string): RunLayout {
  const random = (): string => randomBytes(12).toString('hex');
  const codeFolder = 'code';
  const testsFolder = random();
  // Stack traces give the tests' folder away, but never this one.
  const api = `${testsFolder}/${random()}`;
  const implementation = `${codeFolder}/implementation.${EXTENSIONS[language]}`;
  const tests = `${testsFolder}/tests.${EXTENSIONS[language]}`;
  const reexport = (member: string, names: string): string =>
    `import api from './api.js';\nexport default api.${member};\n` +
    `export const { ${names} } = api.${member};\n`;
  const both = (name: string, target: string): [string, string][] => [
    [name, target],
    [`node:${name}`, target],
  ];

  const importMap = {
    imports: Object.fromEntries<string>([
      ['node:test', `./${codeFolder}/node-test.js`],
      // Deno would hand over a loaded module as text without asking for read permission.
      [`./${testsFolder}/`, `./${codeFolder}/`],
      ...WITHHELD.flatMap((name) => both(name, `./${codeFolder}/withheld.js`)),
    ]),
    scopes: {
      [`./${api}/`]: { [`./${testsFolder}/`]: `./${testsFolder}/` },
      [runnerUrl]: { [`./${api}/`]: `./${api}/` },
      [`./${tests}`]: Object.fromEntries<string>([
        ['node:test', `./${api}/test.js`],
        ...both('assert', `./${api}/assert.js`),
        ...both('assert/strict', `./${api}/strict.js`),
        ...['', '.ts', '.js', '.mts', '.mjs'].map((extension): [string, string] => [
          `./${testsFolder}/implementation${extension}`,
          `./${implementation}`,
        ]),
      ]),
    },
  };

  const files = {
    [`${codeFolder}/node-test.js`]:
      `const refuse = globalThis[Symbol.for('sparc.refuseTests')];\nrefuse();\n` +
      `export default refuse;\nexport const { ${TEST_NAMES} } = refuse;\n`,
    [`${codeFolder}/withheld.js`]: `throw new Error('The sandbox does not offer node:${WITHHELD.join(', node:')}.');\nexport default {};\n`,
    [`${api}/api.js`]: `export default globalThis[Symbol.for('sparc.takeApi')]();\n`,
    [`${api}/test.js`]: reexport('test', TEST_NAMES),
    [`${api}/assert.js`]: reexport('assert', ASSERT_NAMES),
    [`${api}/strict.js`]: reexport('assert.strict', ASSERT_NAMES),
    [`${api}/entry.js`]: `import './api.js';\nimport '../../${tests}';\n`,
    'import-map.json': JSON.stringify(importMap),
  };
  const entry = `${api}/entry.js`;
  return {
    files,
    codeFolder,
    testsFolder,
    implementation,
    tests,
    entry,
    importMap: 'import-map.json',
  };
}
