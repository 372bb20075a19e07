import { literalOf, literalsIn, type Literal } from '../../syntax/literals';
import {
  ancestorsOf,
  ASSIGNMENTS,
  bindingsIn,
  CALLS,
  fieldOf,
  functionName,
  FUNCTIONS,
  lineOf,
  namesIn,
  parametersOf,
  partsOf,
  unwrapped,
  variablesIn,
} from '../../syntax/nodes';
import type { Node } from '../../syntax/parse';
import { branchesIn, type EqualityCheck } from './branches';

/** An input that a branch wants to have one exact value. */
export interface Pin {
  /** As written, such as `items` or `order.total`. */
  input: string;
  parameters: string[];
  /** It is all of a parameter, in whatever form, and not a member of one. */
  isWhole: boolean;
  /** The function does arithmetic with it, so it is a quantity and not a code. */
  isQuantity: boolean;
  /** Several, where it is compared with a list. */
  literals: { value: Literal; start: number; end: number }[];
}

export interface PinnedBranch {
  line: number;
  pins: Pin[];
  /** What it does depends on no input but those. */
  hasFixedAnswer: boolean;
  /** It calls nothing either. */
  isPlain: boolean;
}

export interface BranchingFunction {
  name: string;
  parameters: string[];
  literals: Literal[];
  /** It ends by throwing, or with no value: what its branches do not know, it refuses. */
  refusesTheRest: boolean;
  branches: PinnedBranch[];
}

const ARITHMETIC = ['+', '-', '*', '/', '//', '%', '**', '<<', '>>', '&', '+=', '-=', '*=', '/='];
/** What these give is shared by many inputs. */
const SUMMARIES = /^(?:length|len|count|type|__name__|constructor|indexOf|find|charAt|slice)$/;
/** These only give the same value another form. */
const CONVERSIONS =
  /^(?:JSON|json|fmt|stringify|dumps|String|str|repr|list|tuple|join|toString|trim|strip|Sprint|Sprintf|as_str)$/;
const REFUSALS = [
  'throw_statement',
  'raise_statement',
  'undefined',
  'null',
  'none',
  'null_literal',
];
const MOST_STEPS = 4;

const isArithmetic = (node: Node): boolean =>
  /^(?:binary|augmented)_/.test(node.type) &&
  ARITHMETIC.includes(fieldOf(node, 'operator')?.type ?? '');

/** Reads one function, following the names that it and its file assign. */
class FunctionReader {
  private readonly inputs: Set<string>;
  private readonly locals: Map<string, Node[]>;
  private readonly quantities: Set<string>;

  constructor(
    private readonly fn: Node,
    private readonly globals: Map<string, Node[]>,
  ) {
    const around = [fn, ...ancestorsOf(fn)].filter(({ type }) => FUNCTIONS.includes(type));
    this.inputs = new Set([...around.flatMap(parametersOf), 'this', 'arguments']);
    this.locals = bindingsIn(fn);
    const operands = fn
      .descendantsOfType(['binary_expression', 'binary_operator'])
      .filter((sum) => isArithmetic(sum) && !partsOf(sum).some(isText))
      .flatMap(partsOf);
    this.quantities = new Set(operands.map((operand) => unwrapped(operand).text));
  }

  read(): BranchingFunction {
    const { fn } = this;
    const own = (node: Node): boolean =>
      ancestorsOf(node).find(({ type }) => FUNCTIONS.includes(type))?.id === fn.id;
    const branches = branchesIn(fn, this.resolve).flatMap(({ equalities, answer }) => {
      const place = equalities.flat().find(own);
      const pins = place ? equalities.flatMap((equality) => this.pinOf(equality) ?? []) : [];
      if (!place || pins.length === 0) return [];
      const pinned = new Set(pins.flatMap(({ parameters }) => parameters));
      const used = answer.flatMap((node) => this.inputsOf(node));
      const hasFixedAnswer = answer.length > 0 && used.every((name) => pinned.has(name));
      const isPlain = answer.every((node) => node.descendantsOfType(CALLS).length === 0);
      return { line: lineOf(place), pins, hasFixedAnswer, isPlain };
    });
    const last = fn
      .descendantsOfType(['return_statement', 'throw_statement', 'raise_statement'])
      .at(-1);
    return {
      name: functionName(fn),
      parameters: parametersOf(fn).filter((name) => name !== 'self'),
      literals: literalsIn(fn).map(({ value }) => value),
      refusesTheRest: last !== undefined && last.descendantsOfType(REFUSALS).length > 0,
      branches,
    };
  }

  private readonly resolve = (node: Node): Node => {
    if (node.type !== 'identifier' || this.inputs.has(node.text)) return node;
    const [value, another] = this.locals.get(node.text) ?? this.globals.get(node.text) ?? [];
    // A value that names its own variable would be followed for ever.
    const isPlain = value && !another;
    return isPlain && !this.follows(value, node.text, MOST_STEPS) ? value : node;
  };

  private follows(node: Node, name: string, steps: number): boolean {
    return variablesIn(node).some(({ text }) => {
      const [value] = this.locals.get(text) ?? this.globals.get(text) ?? [];
      if (this.inputs.has(text) || !value || FUNCTIONS.includes(value.type)) return false;
      return text === name || steps === 0 || this.follows(value, name, steps - 1);
    });
  }

  /** The parameters whose values can reach a node. */
  private inputsOf(node: Node, seen = new Set<string>()): string[] {
    return variablesIn(node).flatMap((variable) => {
      const { text, parent } = variable;
      const isSet = ASSIGNMENTS.includes(parent?.type ?? '') && fieldOf(parent, 'left');
      if (seen.has(text) || (isSet && isSet.id === variable.id)) return [];
      seen.add(text);
      if (this.inputs.has(text)) return text;
      return (this.locals.get(text) ?? []).flatMap((value) => this.inputsOf(value, seen));
    });
  }

  private pinOf(equality: EqualityCheck): Pin | undefined {
    const sides = equality.map((side) => this.resolve(unwrapped(side)));
    const [input, fixed] = this.inputsOf(sides[0] as Node)[0] ? sides : sides.reverse();
    if (!input || !fixed || this.inputsOf(fixed).length > 0) return undefined;
    const parameters = this.inputsOf(input);
    const others = namesIn(input).filter((name) => !this.inputs.has(name));
    const isSummary =
      input.text.startsWith('typeof') ||
      others.some((name) => SUMMARIES.test(name) || this.locals.has(name)) ||
      input.descendantsOfType(['binary_expression', 'binary_operator']).some((part) => {
        return fieldOf(part, 'operator')?.type !== '+' || !literalsIn(input).some(isTextLiteral);
      });
    const literals = literalsIn(fixed).map(({ node, value }) => ({
      value,
      start: node.startIndex,
      end: node.endIndex,
    }));
    if (parameters.length === 0 || isSummary || literals.length === 0) return undefined;
    const isIndexed = input.descendantsOfType(['subscript', 'subscript_expression'])[0];
    return {
      input: input.text,
      parameters,
      isWhole: !isIndexed && others.every((name) => CONVERSIONS.test(name)),
      isQuantity: this.quantities.has(input.text),
      literals,
    };
  }
}

const isText = (node: Node): boolean => typeof literalOf(node) === 'string';
const isTextLiteral = ({ value }: { value: Literal }): boolean => typeof value === 'string';

/** The functions on the wanted lines, each with the branches in which it wants exact inputs. */
export function branchingFunctions(
  root: Node,
  isWanted: (name: string, lines: [first: number, last: number]) => boolean,
): BranchingFunction[] {
  const functions = root
    .descendantsOfType(FUNCTIONS)
    .filter((fn) => isWanted(functionName(fn), [lineOf(fn), fn.endPosition.row + 1]));
  const globals = functions.length > 0 ? bindingsIn(root) : new Map<string, Node[]>();
  return functions.map((fn) => new FunctionReader(fn, globals).read());
}
