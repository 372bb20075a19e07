import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

// Only the import rule is taken from the project's configuration, so that no types are loaded.
const LINT = `
import { Linter } from 'eslint';
import tseslint from 'typescript-eslint';
import config from './eslint.config.mjs';
const { files, plugins } = config.find((entry) => entry.rules?.['sparc/imports-run-one-way']);
const only = { files, plugins, languageOptions: { parser: tseslint.parser }, rules: { 'sparc/imports-run-one-way': 2 } };
const lint = ([file, code]) => new Linter().verify(code, only, process.cwd() + '/' + file)[0]?.message ?? null;
console.log(JSON.stringify(JSON.parse(process.argv[1]).map(lint)));
`;

test('the linter refuses an import that runs the wrong way', () => {
  const cases = [
    ['src/http/a.ts', "import '../a2a';", null],
    ['src/a2a/a.ts', "import '../http';", 'src/a2a may not import http.'],
    ['src/model/a.ts', "export * from '../store';", 'src/model may not import store.'],
    ['src/jsonrpc/a.ts', "import 'node:fs';", 'src/jsonrpc may not import node:fs.'],
    ['src/a2a/a.ts', "import 'class-validator';", null],
    ['src/mcp/a.ts', "import 'class-validator';", 'src/mcp may not import class-validator.'],
    ['workflows/a.ts', "import type { A } from '../activities';", null],
    [
      'workflows/a.ts',
      "import { a } from '../activities';",
      'workflows may not import activities.',
    ],
  ];
  const args = ['--input-type=module', '-e', LINT, JSON.stringify(cases)];
  const { stdout } = spawnSync(process.execPath, args, { cwd: join(__dirname, '../..') });
  expect(JSON.parse(stdout.toString())).toEqual(cases.map(([, , message]) => message));
});
