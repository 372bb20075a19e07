import { applyEdits, deletion, insertion, type Edit } from '../edits';
import { withoutTrailingUsage, type StatementRole } from '../trailing-usage';
import { bindingsOf, IMPLEMENTATION, implementationBindings } from './imports';
import { testFunctionsOf, withGap } from './locate-tests';
import { assignedName, callableName, flatten, namesIn, parse, type Statement } from './statements';
import { tolerateRounding } from './tolerance';

const PLACEHOLDER = /^(?:\..*|solution|main|module|(?:your|my)_?\w*|\w+\.implementation)$/;
// Tests often use these without importing them.
const USUAL_MODULES =
  `collections functools hashlib itertools json math os random re string sys time
  unittest pytest`.split(/\s+/);

function roleOf(statement: Statement, names: readonly string[]): StatementRole {
  if (/\b_?exit\(/.test(statement.shape)) return 'code';
  if (statement.shape.startsWith('print(')) return 'usage';
  const name = assignedName(statement);
  return name && !names.includes(name) ? 'variable' : 'code';
}

/** The names that a statement takes from the module: a function's own variables are not among them. */
function globalsIn(statement: Statement): Set<string> {
  const used = namesIn(statement);
  const lines = flatten(statement.body);
  if (!statement.shape.startsWith('def ') || lines.some(({ shape }) => /^global /.test(shape)))
    return used;
  const parameters = statement.shape.match(/(?<=[(,] ?)\w+(?= ?[:,=)])/g) ?? [];
  for (const name of [...parameters, ...statement.body.map(assignedName)]) used.delete(name ?? '');
  return used;
}

export function mendCode(code: string, names: readonly string[]): string {
  const selfImports = parse(code).filter((line) => {
    const bindings = bindingsOf(line);
    return bindings.length > 0 && bindings.every(({ module }) => module === IMPLEMENTATION);
  });
  const text = applyEdits(code, selfImports.map(deletion));
  const statements = parse(text).map((statement, index, all) => ({
    start: all[index - 1]?.end ?? 0,
    end: statement.end,
    role: roleOf(statement, names),
    declares: [assignedName(statement) ?? ''],
    uses: globalsIn(statement),
  }));
  return applyEdits(text, withoutTrailingUsage(statements));
}

function mendImport(line: Statement, names: readonly string[]): Edit[] {
  const bindings = bindingsOf(line);
  const [first] = bindings;
  if (!first) return [];
  const { module, imported, local } = first;
  const isOurs =
    module === IMPLEMENTATION ||
    PLACEHOLDER.test(module) ||
    bindings.some((binding) => names.includes(binding.imported ?? ''));
  if (!isOurs) return [];
  // The names that are really used are imported in its place.
  if (imported === '*' && names.length > 0 && line.indent === 0) return [deletion(line)];
  if (module === IMPLEMENTATION || (!imported && bindings.length > 1)) return [];
  const text = imported
    ? line.text.replace(/^from +[\w.]+/, `from ${IMPLEMENTATION}`)
    : `import ${IMPLEMENTATION} as ${local}`;
  return [{ start: line.at, end: line.at + line.text.length, text }];
}

function dropImplementation(tests: string, names: readonly string[]): Edit[] {
  const top = parse(tests);
  const imported = implementationBindings(top);
  return top
    .filter((statement) => {
      const name = callableName(statement) ?? assignedName(statement) ?? '';
      return names.includes(name) || imported.has(name);
    })
    .map((statement) => deletion(withGap(tests, statement)));
}

// A second test of the same name would silently replace the first.
function settleDuplicates(tests: string): Edit[] {
  const sources = new Set<string>();
  const counts = new Map<string, number>();
  const all = testFunctionsOf(parse(tests));
  const taken = new Set(all.map(({ name }) => name));
  return all.flatMap(({ name, statement }) => {
    const source = `${name}\n${tests.slice(statement.start, statement.end).trimEnd()}`;
    if (sources.has(source)) return [deletion(withGap(tests, statement))];
    sources.add(source);
    let count = (counts.get(name) ?? 0) + 1;
    while (count > 1 && taken.has(`${name}_${count}`)) count++;
    counts.set(name, count);
    return count > 1 ? [insertion(statement.at + statement.shape.indexOf('('), `_${count}`)] : [];
  });
}

function addImports(tests: string, names: readonly string[]): Edit[] {
  const top = parse(tests);
  const lines = flatten(top);
  const bound = new Set(lines.flatMap(bindingsOf).map(({ local }) => local));
  const code = top.filter((line) => bindingsOf(line).length === 0);
  const used = new Set(code.flatMap((statement) => [...namesIn(statement)]));
  const missing = names.filter((name) => used.has(name) && !bound.has(name));
  const owners = new Set(tests.match(/(?<![\w.])\w+(?=\.\w)/g));
  const modules = [...USUAL_MODULES, IMPLEMENTATION].filter(
    (name) =>
      !bound.has(name) && (used.has(name) || tests.includes(`@${name}.`)) && owners.has(name),
  );
  const header = modules.map((name) => `import ${name}\n`);
  if (missing.length > 0) header.push(`from ${IMPLEMENTATION} import ${missing.join(', ')}\n`);
  if (header.length === 0) return [];
  const at = top.findLast(({ shape }) => shape.startsWith('from __future__'))?.end ?? 0;
  return [insertion(at, header.join('') + (/^(?:import|from) /.test(tests) ? '' : '\n\n'))];
}

export function mendTests(tests: string, names: readonly string[]): string {
  const mendImports = (text: string): Edit[] =>
    flatten(parse(text)).flatMap((line) => mendImport(line, names));
  const mended = [mendImports, dropImplementation, settleDuplicates, addImports].reduce(
    (text, pass) => applyEdits(text, pass(text, names)),
    tests,
  );
  return tolerateRounding(mended);
}
