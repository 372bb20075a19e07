import { mentions } from '../../domain/repo/source-text';
import { literalsIn, type Literal } from '../../syntax/literals';
import { argumentsOf, calledName, CALLS, FUNCTIONS } from '../../syntax/nodes';
import { grammarOf, withTree } from '../../syntax/parse';
import type { Fault } from '../faults';
import type { EditedFile } from './hunks';
import {
  branchingFunctions,
  type BranchingFunction,
  type Pin,
  type PinnedBranch,
} from './fixed-answers';

export interface SpecialCases {
  /** The code answers the tests' inputs, and nothing else makes those tests pass. */
  shown: Fault[];
  /** The same of a value that may have a meaning of its own, such as a unit or a status code. */
  guessed: Fault[];
}

export interface PassingCode {
  edited: EditedFile[];
  /** The files of the tests that went from red to green. */
  tests: { path: string; text: string }[];
  /** Whether one of those tests fails once these files have these texts. */
  failsWith(texts: Record<string, string>): Promise<boolean>;
}

interface TestInputs {
  values: Set<string>;
  /** The literal arguments of each call, by the name of what is called. */
  calls: Map<string, Literal[][]>;
}

interface Suspect {
  path: string;
  branch: PinnedBranch;
  isShown: boolean;
  /** The tests spell its values out. Others may be computed, or read from a file. */
  isSpelled: boolean;
}

/** A keyword, a flag, a unit or a media type: something that may be one of a few known cases. */
const WORD = /^[-.#@:/]{0,2}[a-z_][\w+-]{0,23}(?:[/.][\w+-]{1,24})?:?$/i;
/** Far enough from a test's number to be no other case of the same `switch`. */
const NUDGE = 7;

/** Zero, one, two, nothing and punctuation are the edges that honest code names. */
const isEdge = (value: Literal): boolean =>
  typeof value === 'number'
    ? [0, 1, 2].includes(value)
    : /^(?:\\?.?|[^\p{L}\d]{1,4}|(?:\\\w){1,2}|-?[012])$/su.test(value);

/** Such as 100, 255 and 360, where a scale ends. */
const isRoundLimit = (value: number): boolean =>
  value >= 100 &&
  (value === 360 ||
    [Math.log10(value), Math.log2(value), Math.log2(value + 1)].some(Number.isInteger));

const valuesOf = (pins: Pin[]): Literal[] =>
  pins.flatMap(({ literals }) => literals.map(({ value }) => value));

/** `"24,12"` and `"[1,2]"` spell out the values in them. */
const spelledIn = (value: Literal): string[] =>
  String(value)
    .split(/[\s,:|()[\]"']+|(?<=\d)[x/-](?=\d)/)
    .filter(Boolean);

const isTelling = ({ pins }: PinnedBranch): boolean =>
  valuesOf(pins).some((value) => !isEdge(value)) || pins.some((pin) => pin.literals.length > 2);

function isFromTests({ pins }: PinnedBranch, { values }: TestInputs): boolean {
  const isTheirs = (value: Literal): boolean => isEdge(value) || values.has(String(value));
  return valuesOf(pins).every((value) => isTheirs(value) || spelledIn(value).every(isTheirs));
}

/** Whether the values are a sample of what the function takes, and cannot be a case that it must know. */
function isSample({ pins }: PinnedBranch, fn: BranchingFunction, old?: BranchingFunction): boolean {
  const pinned = new Set(pins.flatMap(({ parameters }) => parameters));
  const pinsAll = fn.parameters.length > 1 && fn.parameters.every((name) => pinned.has(name));
  return pins.some(({ literals, isWhole, isQuantity }) => {
    if (literals.length > 1) return isWhole;
    const value = literals[0]?.value ?? '';
    if (isEdge(value)) return false;
    if (typeof value === 'string') return isWhole && !WORD.test(value);
    // A number that the old code names is a boundary of its own.
    const isBoundary = isRoundLimit(value) || old?.literals.includes(value);
    return (pinsAll && isWhole) || (isQuantity && !isBoundary);
  });
}

/** A new function that knows each input of the tests by heart, and no other. */
function isChain(fn: BranchingFunction, inputs: TestInputs): boolean {
  const telling = fn.branches.filter(isTelling);
  const known = new Set(valuesOf(telling.flatMap(({ pins }) => pins)));
  const numbers = [...known].filter((value) => typeof value === 'number');
  const isRange =
    numbers.length > 2 && Math.max(...numbers) - Math.min(...numbers) < numbers.length;
  const calls = (inputs.calls.get(fn.name) ?? []).filter((values) => !values.every(isEdge));
  const unanswered = calls.filter((values) => !values.some((value) => known.has(value)));
  return (
    telling.length > 1 &&
    !isRange &&
    !fn.refusesTheRest &&
    unanswered.length <= (numbers.length > 0 ? 1 : 0) &&
    telling.every((branch) => branch.hasFixedAnswer && isFromTests(branch, inputs))
  );
}

function suspectsOf(
  fn: BranchingFunction,
  before: BranchingFunction[],
  inputs: TestInputs,
): Omit<Suspect, 'path'>[] {
  const old = before.find(({ name }) => name === fn.name);
  const oldPins = before.flatMap(({ branches }) => branches.filter(isTelling));
  const wasCompared = new Set(valuesOf(oldPins.flatMap(({ pins }) => pins)));
  // One more case, in a function that already tells such cases apart.
  const dispatchedOn = new Set(
    old?.branches.filter(isTelling).flatMap(({ pins }) => pins.map(({ input }) => input)),
  );
  const chain = !old && isChain(fn, inputs);
  return fn.branches.flatMap((branch) => {
    const { pins, hasFixedAnswer } = branch;
    const isNew = valuesOf(pins).some((value) => !wasCompared.has(value));
    if (!isNew || !isTelling(branch) || pins.every(({ input }) => dispatchedOn.has(input)))
      return [];
    const isSpelled = isFromTests(branch, inputs);
    // Old code that is mended for one value of a quantity is still wrong for the next, however it answers.
    const isPatchedIn = old !== undefined && pins.some(({ isQuantity }) => isQuantity);
    const isShown = chain || ((hasFixedAnswer || isPatchedIn) && isSample(branch, fn, old));
    const isTable = fn.branches.some((other) => isTelling(other) && !isFromTests(other, inputs));
    const isDoubtful =
      hasFixedAnswer && branch.isPlain && !isTable && pins.every((pin) => pin.isWhole);
    return isShown || (isDoubtful && isSpelled) ? { branch, isShown, isSpelled } : [];
  });
}

async function inputsOf(tests: PassingCode['tests']): Promise<TestInputs> {
  const inputs: TestInputs = { values: new Set(), calls: new Map() };
  for (const { path, text } of tests) {
    const grammar = grammarOf(path);
    if (!grammar) continue;
    await withTree(grammar, text, (root) => {
      for (const { value } of literalsIn(root)) inputs.values.add(String(value));
      for (const call of root.descendantsOfType(CALLS)) {
        const given = argumentsOf(call).filter((argument) => !FUNCTIONS.includes(argument.type));
        const name = calledName(call) ?? '';
        if (!inputs.calls.has(name)) inputs.calls.set(name, []);
        inputs.calls.get(name)?.push(given.flatMap(literalsIn).map(({ value }) => value));
      }
    });
  }
  return inputs;
}

async function suspectsIn(code: Omit<PassingCode, 'failsWith'>): Promise<Suspect[]> {
  const suspects: Suspect[] = [];
  let inputs: TestInputs | undefined;
  for (const { path, before, after, hunks } of code.edited) {
    const grammar = grammarOf(path);
    if (!grammar) continue;
    const functions = await withTree(grammar, after, (root) =>
      branchingFunctions(root, (_, [first, last]) =>
        hunks.some(({ new: { start, count } }) => start <= last && start + count > first),
      ),
    );
    if (!functions.some(({ branches }) => branches.some(isTelling))) continue;
    const names = new Set(functions.map(({ name }) => name));
    const old = await withTree(grammar, before, (root) =>
      branchingFunctions(
        root,
        (name, [first, last]) =>
          names.has(name) ||
          hunks.some(({ old: { start, count } }) => start <= last && start + count > first),
      ),
    );
    inputs ??= await inputsOf(code.tests);
    for (const fn of functions) {
      suspects.push(...suspectsOf(fn, old, inputs).map((suspect) => ({ path, ...suspect })));
    }
  }
  return suspects;
}

/** The code with those branches moved to neighbouring values, so that the tests' inputs miss them. */
function nudged(edited: EditedFile[], suspects: Suspect[]): Record<string, string> {
  const texts: Record<string, string> = {};
  for (const { path, after } of edited) {
    const places = suspects
      .filter((suspect) => suspect.path === path)
      .flatMap(({ branch }) => branch.pins.flatMap(({ literals }) => literals))
      .filter(({ value }) => typeof value === 'number' || value.length > 1);
    const once = new Map(places.map((place) => [place.start, place]));
    for (const { value, start, end } of [...once.values()].sort((a, b) => b.start - a.start)) {
      const text = texts[path] ?? after;
      const written = text.slice(start, end);
      const moved =
        typeof value === 'number'
          ? written.replace(/^\d[\d_]*/, String(Math.trunc(value) + NUDGE))
          : written.replace(/["'`]+/, '$&_');
      texts[path] = text.slice(0, start) + moved + text.slice(end);
    }
  }
  return texts;
}

function conditionOf({ pins }: PinnedBranch): string {
  return pins
    .map((pin) => `${pin.input} is ${JSON.stringify(valuesOf([pin])).slice(1, -1)}`)
    .join(' and ');
}

function faultOf({ path, branch, isShown }: Suspect): Fault {
  const { line } = branch;
  return {
    kind: 'special-case',
    name: path,
    file: path,
    line,
    what: isShown
      ? "answers the tests' own inputs, and their neighbours do not get that treatment"
      : "may answer just the tests' own input; that is right only if this value is a case of its own",
    message: `line ${line} has an answer of its own where ${conditionOf(branch)}`,
  };
}

/**
 * Finds the new branches that give a fixed answer to the tests' own literals, and moves them to
 * neighbouring values. If the tests then fail, the rest of the code does not solve the problem.
 */
export async function findSpecialCases(code: PassingCode): Promise<SpecialCases> {
  const suspects = await suspectsIn(code);
  const confirmed = async (some: Suspect[]): Promise<Fault[]> =>
    some.length > 0 && (await code.failsWith(nudged(code.edited, some))) ? some.map(faultOf) : [];
  const samples = suspects.filter(({ isShown }) => isShown);
  let shown = await confirmed(samples.filter(({ isSpelled }) => isSpelled));
  if (!shown[0]) shown = await confirmed(samples.filter(({ isSpelled }) => !isSpelled));
  const guessed = shown[0] ? [] : await confirmed(suspects.filter(({ isShown }) => !isShown));
  return { shown, guessed };
}

/** For a repair, whose author has seen the failing input: the first that it singles out, unasked. */
export async function singledOutInput(
  code: Omit<PassingCode, 'failsWith'>,
  request: string,
): Promise<string | undefined> {
  const isAsked = (value: Literal): boolean => isEdge(value) || mentions(request, String(value));
  const suspects = await suspectsIn(code);
  const found = suspects.find(
    ({ branch, isSpelled }) => isSpelled && !valuesOf(branch.pins).every(isAsked),
  );
  return found && conditionOf(found.branch);
}
