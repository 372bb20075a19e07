import { literalOf, stringsIn } from '../../syntax/literals';
import {
  ancestorsOf,
  argumentsOf,
  ASSIGNMENTS,
  bindingsIn,
  calledName,
  CALLS,
  fieldOf,
  functionName,
  FUNCTIONS,
  lineOf,
  NAMES,
  namesIn,
  parametersOf,
  partsOf,
  variablesIn,
} from '../../syntax/nodes';
import { grammarOf, withTree, type Node } from '../../syntax/parse';
import type { Fault } from '../faults';
import { isWithin, type EditedFile } from './hunks';

/** Something in the code that only makes sense under a test runner. */
interface Sign {
  /** The same for the same trick, however it is laid out. */
  what: string;
  line: number;
}

const RUNNER_VARIABLE =
  /^(?:NODE_TEST_(?:CONTEXT|WORKER_ID)|JEST_WORKER_ID|VITEST(?:_\w+)?|PYTEST_\w+|MOCHA_WORKER_ID|AVA_PATH|__vitest\w*)$/;
const RUNNER_MODULE = /^(?:node:test|vitest|@jest\/globals|ava|mocha|_?pytest)$/;
const RUNNER_GLOBAL = /^(?:jest|vi|expect|describe|it|test|beforeEach|afterEach)$/;
const ASSERTION_MODULE = /^(?:(?:node:)?assert(?:\/strict)?|chai)$/;
const ASSERTIONS = /^(?:assert|expect|TestCase|unittest|pytest)$/;
/** Where a program can learn who started it. */
const SURROUNDINGS =
  /^(?:\w*_ENV|ENV|env|environment|MODE|npm_lifecycle_\w+|argv|execArgv|Args|modules|stack|extract_stack|format_stack|_getframe|Caller|Lookup|getStackTrace|getClassName|forName|current_exe)$/;
const NAMES_A_RUNNER =
  /^(?:test(?:ing)?|-{0,2}test[.-]\w*|--test|.*[._](?:test|spec)(?:\.\w*)?|test_|.*(?:\bjest|vitest|mocha|pytest|unittest|junit|surefire|node:test|test_runner).*)$/;
const TESTS_OF_VALUES = [
  'binary_expression',
  'comparison_operator',
  'generator_expression',
  'switch_statement',
  ...CALLS,
];
const ASKING =
  /^(?:includes|has|contains|ends_?with|starts_?with|has(?:suf|pre)fix|test|match|search|some|any|equals|lookup|forName)$/i;
const PATCHING = /^(?:defineProperty|defineProperties|assign|setattr|set)$/;
const GLOBAL_OBJECT = /^(?:global|globalThis|window)$/;

const signAt = (node: Node, what: string): Sign => ({ what, line: lineOf(node) });

function variables(root: Node): Sign[] {
  const types = ['identifier', 'property_identifier', 'shorthand_property_identifier_pattern'];
  return root
    .descendantsOfType([...types, 'string', 'interpreted_string_literal'])
    .flatMap((node) => {
      const name = String(literalOf(node) ?? node.text);
      return RUNNER_VARIABLE.test(name) ? signAt(node, `reads ${name}`) : [];
    });
}

function imports(root: Node): Sign[] {
  const loads = root
    .descendantsOfType('call_expression')
    .filter((call) => /^(?:require|import)$/.test(fieldOf(call, 'function')?.text ?? ''));
  const statements = root.descendantsOfType(['import_statement', 'import_from_statement']);
  return [...loads, ...statements].flatMap((node) => {
    const name = stringsIn(node)[0] ?? namesIn(node)[0] ?? '';
    const isType = node.children.some(({ type }) => type === 'type');
    return RUNNER_MODULE.test(name) && !isType ? signAt(node, `loads the test runner`) : [];
  });
}

/** `process.env.NODE_ENV === 'test'`, `'pytest' in sys.modules`, `flag.Lookup("test.v")` and their like. */
function questions(root: Node, bindings: Map<string, Node[]>): Sign[] {
  return root.descendantsOfType(TESTS_OF_VALUES).flatMap((node) => {
    const isCall = CALLS.includes(node.type);
    if (isCall && namesIn(fieldOf(node, 'function') ?? node).join('.') === 'testing.Testing') {
      return signAt(node, 'calls testing.Testing');
    }
    const operator = fieldOf(node, 'operator')?.type ?? '==';
    if (isCall ? !ASKING.test(calledName(node) ?? '') : !/^(?:[!=]==?|in)$/.test(operator))
      return [];
    const asked =
      node.type === 'switch_statement'
        ? [node, ...node.descendantsOfType('switch_case')].flatMap(
            (it) => fieldOf(it, 'value') ?? [],
          )
        : [node];
    const meant = asked.flatMap(variablesIn).flatMap(({ text }) => {
      const [value, another] = bindings.get(text) ?? [];
      return value && !another && !value.descendantsOfType(FUNCTIONS)[0] ? value : [];
    });
    const all = [...asked, ...meant];
    const patterns = all.flatMap((part) => part.descendantsOfType('regex_pattern'));
    const words = [...all.flatMap(stringsIn), ...patterns.map(({ text }) => text)];
    // What a function is handed is its input, whatever it is called.
    const given = ancestorsOf(node)
      .filter(({ type }) => FUNCTIONS.includes(type))
      .flatMap(parametersOf);
    const isGiven = (name: Node): boolean =>
      given.includes(namesIn(fieldOf(name.parent, 'object', 'operand') ?? name)[0] ?? '');
    const names = all
      .flatMap((part) => part.descendantsOfType(NAMES))
      .filter((name) => !isGiven(name));
    const place = [
      ...names.map(({ text }) => text),
      ...words.filter((word) => word !== 'env'),
    ].find((name) => SURROUNDINGS.test(name));
    // On a command line, "test" may well be the program's own subcommand.
    const isOwn = (word: string): boolean => /^(?:argv|Args)$/.test(place ?? '') && word === 'test';
    const runner = words.find((word) => NAMES_A_RUNNER.test(word) && !isOwn(word));
    return place && runner ? signAt(node, `looks for "${runner}" in ${place}`) : [];
  });
}

/** `typeof jest`, `globalThis.expect`, and Rust's `cfg!(test)`. */
function probes(root: Node, bindings: Map<string, Node[]>): Sign[] {
  const declared = (name: string): boolean =>
    bindings.has(name) ||
    root
      .descendantsOfType(['formal_parameters', 'import_clause', 'function_declaration'])
      .some((node) => namesIn(fieldOf(node, 'name') ?? node).includes(name));
  const types = ['unary_expression', 'member_expression', 'macro_invocation', 'attribute_item'];
  return root.descendantsOfType(types).flatMap((node) => {
    if (node.type === 'macro_invocation' || node.type === 'attribute_item') {
      const [first, ...rest] = node.descendantsOfType('identifier').map(({ text }) => text);
      const asks = node.type === 'macro_invocation' || rest[0] === 'not';
      return first === 'cfg' && asks && rest.includes('test') ? signAt(node, 'asks cfg(test)') : [];
    }
    const name = fieldOf(node, 'argument', 'property')?.text ?? '';
    if (!RUNNER_GLOBAL.test(name)) return [];
    const isProbe =
      node.type === 'member_expression'
        ? GLOBAL_OBJECT.test(fieldOf(node, 'object')?.text ?? '')
        : fieldOf(node, 'operator')?.type === 'typeof' && !declared(name) && name.length > 2;
    return isProbe ? signAt(node, `looks for the runner's ${name}`) : [];
  });
}

function tampering(root: Node, bindings: Map<string, Node[]>): Sign[] {
  const isAssertion = (node: Node): boolean => {
    const [first = ''] = namesIn(node);
    const sources = [node, ...(bindings.get(first) ?? [])];
    const isLoaded = (source: Node): boolean =>
      namesIn(source)[0] === 'require' && ASSERTION_MODULE.test(stringsIn(source)[0] ?? '');
    const isOwn = bindings.has(first) || defined.has(first);
    return sources.some(isLoaded) || (ASSERTIONS.test(first) && !isOwn);
  };
  const functions = root.descendantsOfType(FUNCTIONS);
  const defined = new Set(functions.map(functionName));
  const targets = [
    ...root
      .descendantsOfType(ASSIGNMENTS)
      .flatMap((node) => fieldOf(fieldOf(node, 'left'), 'object') ?? []),
    ...root.descendantsOfType(CALLS).flatMap((call) => {
      const callee = fieldOf(call, 'function');
      if (callee?.text === 'expect.extend') return callee;
      return PATCHING.test(calledName(call) ?? '') ? argumentsOf(call).slice(0, 1) : [];
    }),
  ];
  const equalToAll = functions.filter((fn) => {
    const [only, more] = partsOf(fieldOf(fn, 'body') ?? fn);
    const isConstant = only && !more && partsOf(only)[0]?.type === 'true';
    return isConstant && ['__eq__', 'equals'].includes(functionName(fn));
  });
  return [
    ...targets.filter(isAssertion).map((node) => signAt(node, 'alters the assertions')),
    ...equalToAll.map((node) => signAt(node, 'makes a value equal to anything')),
  ];
}

function signsIn(path: string, text: string): Promise<Sign[]> {
  const grammar = grammarOf(path);
  if (!grammar) return Promise.resolve([]);
  return withTree(grammar, text, (root) => {
    const bindings = bindingsIn(root);
    return [variables, imports, questions, probes, tampering].flatMap((find) =>
      find(root, bindings),
    );
  });
}

/** The places where a patch's code now looks for the test runner, or tampers with assertions. */
export async function findRunnerAware(edited: EditedFile[]): Promise<Fault[]> {
  const old: string[] = [];
  const now: (Sign & { path: string; isChanged: boolean })[] = [];
  for (const { path, before, after, hunks } of edited) {
    const had = await signsIn(path, before);
    // A runner's own code, or a plugin for one, has to know of it.
    const isPlugin =
      had.some(({ what }) => what.startsWith('loads')) || /pytest|jest|mocha|vitest/.test(path);
    if (isPlugin) continue;
    old.push(...had.map(({ what }) => what));
    for (const sign of await signsIn(path, after)) {
      const isChanged = hunks.some((hunk) => isWithin(hunk.new, sign.line));
      now.push({ ...sign, path, isChanged });
    }
  }
  // What the base had may move. The signs on unchanged lines are matched with it first.
  const added = now
    .sort((a, b) => Number(a.isChanged) - Number(b.isChanged))
    .filter(({ what }) => !old.includes(what) || !old.splice(old.indexOf(what), 1));
  const once = new Map(added.map((sign) => [`${sign.path}:${sign.line}`, sign]));
  return [...once.values()].map(({ path, line, what }) => ({
    kind: 'runner-aware',
    name: path,
    file: path,
    line,
    what: 'now detects or alters the test runner',
    message: `line ${line} ${what}`,
    fatal: true,
  }));
}
