import { bareCode } from '../../../syntax/bare-code';
import { fieldOf, partsOf } from '../../../syntax/nodes';
import type { Node } from '../../../syntax/parse';
import { applyEdits, deletion, insertion, type Edit } from '../edits';
import { withoutTrailingUsage, type StatementRole } from '../trailing-usage';
import { bindingsOf, IMPLEMENTATION, implementationBindings, IMPORTS } from './imports';
import { testFunctionsOf } from './locate-tests';
import { tolerateRounding } from './tolerance';
import {
  assignedName,
  bodyOf,
  callableName,
  definitionOf,
  linesAround,
  linesWithGap,
  readPython,
  statementsOf,
  usedNames,
} from './tree';

/** Finds one kind of fault in a file's tree. */
type Pass = (root: Node, text: string, names: readonly string[]) => Edit[];

const PLACEHOLDER = /^(?:\..*|solution|main|module|(?:your|my)_?\w*|\w+\.implementation)$/;
// Tests often use these without importing them.
const USUAL_MODULES =
  `collections functools hashlib itertools json math os random re string sys time
  unittest pytest`.split(/\s+/);

function runPasses(passes: Pass[], code: string, names: readonly string[]): string {
  return passes.reduce(
    (text, pass) => readPython(text, (root) => applyEdits(text, pass(root, text, names))),
    code,
  );
}

function roleOf(statement: Node, names: readonly string[]): StatementRole {
  const code = bareCode(statement);
  if (/\b_?exit\(/.test(code)) return 'code';
  if (code.startsWith('print(')) return 'usage';
  const name = assignedName(statement);
  return name && !names.includes(name) ? 'variable' : 'code';
}

/** The names that a statement takes from the module: a function's own variables are not among them. */
function globalsIn(statement: Node): Set<string> {
  const used = usedNames(statement);
  const parameters = fieldOf(definitionOf(statement), 'parameters');
  if (!parameters || statement.descendantsOfType('global_statement').length > 0) return used;
  const own = [
    ...partsOf(parameters).map((parameter) => parameter.descendantsOfType('identifier')[0]?.text),
    ...statementsOf(bodyOf(statement)).map(assignedName),
  ];
  for (const name of own) used.delete(name ?? '');
  return used;
}

const dropSelfImports: Pass = (root, code) =>
  statementsOf(root).flatMap((statement) => {
    const bindings = bindingsOf(statement);
    const isOwn = bindings.length > 0 && bindings.every(({ module }) => module === IMPLEMENTATION);
    return isOwn ? deletion(linesAround(code, statement)) : [];
  });

const dropUsage: Pass = (root, code, names) => {
  // In broken code there is no telling where a statement ends.
  const top = root.hasError ? [] : statementsOf(root);
  const ends = top.map((statement) => linesAround(code, statement).end);
  return withoutTrailingUsage(
    top.map((statement, index) => ({
      start: ends[index - 1] ?? 0,
      end: ends[index] ?? 0,
      role: roleOf(statement, names),
      declares: [assignedName(statement) ?? ''],
      uses: globalsIn(statement),
    })),
  );
};

export function mendCode(code: string, names: readonly string[]): string {
  return runPasses([dropSelfImports, dropUsage], code, names);
}

const mendImports: Pass = (root, tests, names) =>
  root.descendantsOfType(IMPORTS).flatMap((statement) => {
    const bindings = bindingsOf(statement);
    const [first] = bindings;
    if (!first) return [];
    const { module, imported, local } = first;
    const isOurs =
      module === IMPLEMENTATION ||
      PLACEHOLDER.test(module) ||
      bindings.some((binding) => names.includes(binding.imported ?? ''));
    if (!isOurs) return [];
    // The names that are really used are imported in its place.
    if (imported === '*' && names.length > 0 && statement.startPosition.column === 0) {
      return deletion(linesAround(tests, statement));
    }
    if (module === IMPLEMENTATION || (!imported && bindings.length > 1)) return [];
    const { startIndex, endIndex } = fieldOf(statement, 'module_name') ?? statement;
    const text = imported ? IMPLEMENTATION : `import ${IMPLEMENTATION} as ${local}`;
    return { start: startIndex, end: endIndex, text };
  });

const dropImplementation: Pass = (root, tests, names) => {
  const imported = implementationBindings(root);
  return statementsOf(root)
    .filter((statement) => {
      const name = callableName(statement) ?? assignedName(statement) ?? '';
      return statement.isNamed && (names.includes(name) || imported.has(name));
    })
    .map((statement) => deletion(linesWithGap(tests, statement)));
};

// A second test of the same name would silently replace the first.
const settleDuplicates: Pass = (root, tests) => {
  const sources = new Set<string>();
  const counts = new Map<string, number>();
  const all = testFunctionsOf(root);
  const taken = new Set(all.map(({ name }) => name));
  return all.flatMap(({ name, statement }) => {
    const lines = linesWithGap(tests, statement);
    const source = `${name}\n${tests.slice(lines.start, lines.end).trimEnd()}`;
    if (sources.has(source)) return deletion(lines);
    sources.add(source);
    let count = (counts.get(name) ?? 0) + 1;
    while (count > 1 && taken.has(`${name}_${count}`)) count++;
    counts.set(name, count);
    const written = fieldOf(definitionOf(statement), 'name');
    return count > 1 && written ? insertion(written.endIndex, `_${count}`) : [];
  });
};

const addImports: Pass = (root, tests, names) => {
  const top = statementsOf(root);
  const imports = root.descendantsOfType(IMPORTS).flatMap(bindingsOf);
  const bound = new Set(imports.map(({ local }) => local));
  const code = top.filter(({ type }) => !IMPORTS.includes(type));
  const used = new Set(code.flatMap((statement) => [...usedNames(statement)]));
  const missing = names.filter((name) => used.has(name) && !bound.has(name));
  const owners = new Set(root.descendantsOfType('attribute').map((it) => it.firstChild?.text));
  const modules = [...USUAL_MODULES, IMPLEMENTATION].filter(
    (name) => !bound.has(name) && owners.has(name),
  );
  const header = modules.map((name) => `import ${name}\n`);
  if (missing.length > 0) header.push(`from ${IMPLEMENTATION} import ${missing.join(', ')}\n`);
  if (header.length === 0) return [];
  const future = top.findLast(({ type }) => type === 'future_import_statement');
  const at = future ? linesAround(tests, future).end : 0;
  return [insertion(at, header.join('') + (/^(?:import|from) /.test(tests) ? '' : '\n\n'))];
};

export function mendTests(tests: string, names: readonly string[]): string {
  const passes = [mendImports, dropImplementation, settleDuplicates, addImports];
  return tolerateRounding(runPasses(passes, tests, names));
}
