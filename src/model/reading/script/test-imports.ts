import { isBuiltin } from 'node:module';
import ts from 'typescript';
import { insertion, type Edit } from '../edits';
import {
  IMPLEMENTATION_PATH,
  importOf,
  isImplementation,
  printImport,
  withNodePrefix,
  type ScriptBinding,
  type ScriptImport,
} from './imports';
import { isAssertModule } from './locate-tests';
import { freeNames, nodesOf, parseScript, pathOf, removal, replacement } from './tree';

const RUNNER = [
  'test',
  'it',
  'describe',
  'suite',
  'before',
  'after',
  'beforeEach',
  'afterEach',
  'mock',
];
const JEST_HOOKS = new Map([
  ['beforeAll', 'before'],
  ['afterAll', 'after'],
]);
const ASSERTIONS = [
  'strictEqual',
  'deepStrictEqual',
  'notStrictEqual',
  'notDeepStrictEqual',
  'throws',
];
const OTHER_RUNNERS = /^(?:@jest\/globals|jest|vitest|mocha|chai|bun:test|test)$/;

function mended(found: ScriptImport, names: readonly string[], owners: Set<string>): ScriptImport {
  const { bindings } = found;
  if (OTHER_RUNNERS.test(found.module)) return { ...found, bindings: [] };
  const module = withNodePrefix(found.module);
  const without = (wrong: string[]): ScriptImport => ({
    module,
    bindings: bindings.filter(({ imported }) => !wrong.includes(imported)),
  });
  if (module === 'node:test')
    return without(['assert', 'expect', ...JEST_HOOKS.keys(), ...ASSERTIONS]);
  if (isAssertModule(module)) return without(['assert', 'expect', ...RUNNER]);
  const isOurs =
    /^[./]/.test(module) ||
    module === 'implementation' ||
    (!isBuiltin(module) &&
      bindings.some(({ imported, local }) => names.includes(imported) || names.includes(local)));
  if (!isOurs) return { module, bindings };
  const named = (binding: ScriptBinding): ScriptBinding => {
    if (binding.imported !== 'default') return binding;
    const isNamespace = owners.has(binding.local) && !names.includes(binding.local);
    return { ...binding, imported: isNamespace ? '*' : binding.local };
  };
  return { module: IMPLEMENTATION_PATH, bindings: bindings.map(named) };
}

/** Turns `require()` into imports, points them at the right modules and drops repeats. */
export function mendImports(file: ts.SourceFile, names: readonly string[]): Edit[] {
  const nodes = nodesOf(file);
  const owners = new Set(
    nodes
      .filter(ts.isPropertyAccessExpression)
      .map(({ expression }) => (ts.isIdentifier(expression) ? expression.text : '')),
  );
  const bound = new Set<string>();
  return nodes.flatMap((node) => {
    const found = importOf(node);
    if (!found) return [];
    const isRequire = !ts.isImportDeclaration(node) && /\brequire\(/.test(node.getText());
    const right = mended(found, names, owners);
    if (!isRequire && node.parent !== file && right.module === found.module) return [];
    right.bindings = right.bindings.filter(({ local }) => !bound.has(local));
    for (const { local } of right.bindings) bound.add(local);
    const text = printImport(right);
    if (!isRequire && text === printImport(found)) return [];
    if (!text) return [removal(node)];
    return node.parent === file
      ? [replacement(node, text)]
      : [insertion(0, `${text}\n`), removal(node)];
  });
}

function unknownCallees(file: ts.SourceFile): string[] {
  const known = new Set([
    ...RUNNER,
    ...JEST_HOOKS.keys(),
    ...ASSERTIONS,
    'assert',
    'expect',
    'require',
  ]);
  if (file.statements.some((node) => isImplementation(importOf(node)?.module ?? ''))) return [];
  return nodesOf(file)
    .filter((node) => ts.isCallExpression(node) || ts.isNewExpression(node))
    .map(({ expression }) => pathOf(expression))
    .filter((name) => !known.has(name) && !(name in globalThis));
}

export function withMissingImports(tests: string, names: readonly string[]): string {
  const file = parseScript(tests);
  const free = freeNames(file);
  const take = (
    candidates: Iterable<string>,
    importedAs = (name: string) => name,
  ): ScriptBinding[] =>
    [...candidates]
      .filter((local) => free.delete(local))
      .map((local) => ({ local, imported: importedAs(local) }));
  const ours = take(names.length > 0 ? names : unknownCallees(file));
  const header = [
    {
      module: 'node:test',
      bindings: [
        ...take(RUNNER),
        ...take(JEST_HOOKS.keys(), (name) => JEST_HOOKS.get(name) ?? name),
      ],
    },
    {
      module: 'node:assert',
      bindings: [...take(['assert'], () => 'default'), ...take(ASSERTIONS)],
    },
    { module: IMPLEMENTATION_PATH, bindings: ours },
  ]
    .map(printImport)
    .filter(Boolean)
    .join('\n');
  if (!header) return tests;
  const rest = tests.trimStart();
  return `${header}\n${rest.startsWith('import ') ? '' : '\n'}${rest}`;
}
