import {
  ancestorsOf,
  argumentsOf,
  calledName,
  CALLS,
  fieldOf,
  partsOf,
  unwrapped,
} from '../../syntax/nodes';
import type { Node } from '../../syntax/parse';

/** Two expressions that must be equal. Either may be the fixed one. */
export type EqualityCheck = [Node, Node];

/** One way into a branch: an `if`, a `case` or a table's row, with any `or` taken apart. */
export interface Branch {
  equalities: EqualityCheck[];
  /** What it does then. */
  answer: Node[];
}

/** What a name stands for, if it is assigned once. Any other node is itself. */
export type Resolve = (node: Node) => Node;

const CONDITIONALS = ['if_statement', 'elif_clause', 'if_expression', 'ternary_expression'];
const CASES = [
  'switch_case',
  'expression_case',
  'case_clause',
  'switch_rule',
  'switch_block_statement_group',
  'match_arm',
];
const SWITCHES = [
  'switch_statement',
  'expression_switch_statement',
  'match_statement',
  'switch_expression',
  'match_expression',
];
const INDEXINGS = ['subscript_expression', 'subscript', 'index_expression'];
const LISTS = ['array', 'list', 'tuple', 'set', 'tuple_expression', 'tuple_pattern'];
const EQUALS = /^(?:===?|is|equals|equal|deepEqual|isEqual|isDeepStrictEqual)$/i;
const DIFFERS = /^(?:!==?|is not)$/;
const HOLDS = /^(?:includes|has|contains)$/;
const MOST_WAYS = 64;

/** `(a, b) == (1, 2)` is two equalities. */
function paired(one: Node, other: Node): EqualityCheck[] {
  const [left, right] = [partsOf(one), partsOf(other)];
  const areLists = LISTS.includes(one.type) && LISTS.includes(other.type);
  if (!areLists || left.length !== right.length) return [[one, other]];
  return left.map((part, at): EqualityCheck => [part, right[at] ?? other]);
}

function membership(item: Node, collection: Node): EqualityCheck[][] {
  const list = unwrapped(argumentsOf(collection)[0] ?? collection);
  return LISTS.includes(list.type) ? partsOf(list).map((part) => paired(item, part)) : [[]];
}

/** The ways in which a condition can come out as `wanted`, each as the equalities that it takes. */
function waysTo(condition: Node, wanted: boolean, resolve: Resolve): EqualityCheck[][] {
  const node = resolve(unwrapped(condition));
  const parts = partsOf(node);
  const [left, right] = [parts[0], parts.at(-1)];
  if (!left || !right) return [[]];
  const operator = node.children.find((child) => !child.isNamed)?.type ?? '';
  if (operator === '!' || operator === 'not') return waysTo(right, !wanted, resolve);
  if (['&&', 'and', '||', 'or'].includes(operator)) {
    const [first, second] = [waysTo(left, wanted, resolve), waysTo(right, wanted, resolve)];
    const needsBoth = ['&&', 'and'].includes(operator) === wanted;
    const ways = needsBoth ? first.flatMap((a) => second.map((b) => [...a, ...b])) : undefined;
    return (ways ?? [...first, ...second]).slice(0, MOST_WAYS);
  }
  if ((wanted ? EQUALS : DIFFERS).test(operator)) return [paired(left, right)];
  if (operator === (wanted ? 'in' : 'not in')) return membership(left, resolve(right));
  if (!wanted || !CALLS.includes(node.type)) return [[]];

  const receiver = fieldOf(fieldOf(node, 'function') ?? node, 'object', 'operand', 'value');
  const [one, other = receiver] = argumentsOf(node);
  const name = calledName(node) ?? '';
  if (one && other && EQUALS.test(name)) return [paired(one, other)];
  return one && other && HOLDS.test(name) ? membership(one, resolve(other)) : [[]];
}

function ofConditional(node: Node, resolve: Resolve): Branch[] {
  const [then, condition, otherwise] =
    node.type === 'conditional_expression'
      ? partsOf(node)
      : ['consequence', 'condition', 'alternative'].map((name) => fieldOf(node, name));
  if (!condition) return [];
  const side = (wanted: boolean, answer?: Node | null): Branch[] =>
    answer
      ? waysTo(condition, wanted, resolve).map((equalities) => ({ equalities, answer: [answer] }))
      : [];
  return [...side(true, then), ...side(false, otherwise ?? node.nextNamedSibling)];
}

function ofCase(node: Node, resolve: Resolve): Branch[] {
  const owner = ancestorsOf(node).find(({ type }) => SWITCHES.includes(type));
  const subject = fieldOf(owner, 'value', 'subject', 'condition');
  const [label, ...answer] = partsOf(node);
  if (!label) return [];
  const holdsSeveral = /^(?:expression_list|switch_label|(?:case|match)_pattern)$/.test(label.type);
  return (holdsSeveral ? partsOf(label) : [label])
    .flatMap((value) =>
      !subject || unwrapped(subject).type === 'true'
        ? waysTo(value, true, resolve)
        : [paired(unwrapped(subject), value)],
    )
    .map((equalities) => ({ equalities, answer }));
}

/** `KNOWN[key]` and `KNOWN.get(key)` have a branch for each row of the table. */
function ofLookup(node: Node, resolve: Resolve): Branch[] {
  const isGet = CALLS.includes(node.type) && calledName(node) === 'get';
  if (!isGet && !INDEXINGS.includes(node.type)) return [];
  const [table, key] = isGet
    ? [fieldOf(fieldOf(node, 'function'), 'object'), argumentsOf(node)[0]]
    : partsOf(node);
  if (!table || !key) return [];
  const made = resolve(unwrapped(table));
  const rows = fieldOf(made, 'body') ?? argumentsOf(made)[0] ?? made;
  return partsOf(rows).flatMap((row) => {
    const [name, value, more] = partsOf(row);
    const isRow =
      ['pair', 'keyed_element'].includes(row.type) ||
      (made.type === 'new_expression' && row.type === 'array');
    return isRow && name && value && !more
      ? { equalities: paired(resolve(key), name), answer: [value] }
      : [];
  });
}

/** The branches of a function that are taken when things are equal. */
export function branchesIn(fn: Node, resolve: Resolve): Branch[] {
  const read = (types: string[], of: typeof ofCase): Branch[] =>
    fn.descendantsOfType(types).flatMap((node) => of(node, resolve));
  return [
    ...read([...CONDITIONALS, 'conditional_expression'], ofConditional),
    ...read(CASES, ofCase),
    ...read([...INDEXINGS, ...CALLS], ofLookup),
  ].filter(({ equalities }) => equalities.length > 0);
}
