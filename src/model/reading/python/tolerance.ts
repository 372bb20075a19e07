import { bareCode } from '../../../syntax/bare-code';
import type { Node } from '../../../syntax/parse';
import { applyEdits, insertion, type Edit } from '../edits';
import { holdsFraction, isWholeFromFractions, mustBeExact, TOLERANCE } from '../fractions';
import { equalitiesIn, ROUGHLY, testFunctionsOf, type Equality } from './locate-tests';
import { linesAround, readPython } from './tree';

// It is part of the file, so that a plain pytest judges as the sandbox does.
const HELPER = `

def ${ROUGHLY}(value):
    """Equals the value, give or take a rounding error in each float."""
    from pytest import approx

    if type(value) in (list, tuple):
        return type(value)(map(${ROUGHLY}, value))
    if type(value) is dict:
        return {key: ${ROUGHLY}(item) for key, item in value.items()}
    return approx(value, rel=${TOLERANCE.relative}, abs=${TOLERANCE.absolute}) if type(value) is float else value
`;

const MORE_THAN_A_VALUE = /\b(?:and|or|not|if|in|is|lambda|approx)\b|[<>]|!=/;
const CALL = /(?<![\w.])(?!math\.)[\w.]+\(/;

function loosen(sides: Equality, testHoldsFraction: boolean): Edit[] {
  const [left, right] = [bareCode(sides.left), bareCode(sides.right)];
  const both = `${left} ${right}`;
  if (sides.isIdentity || both.includes(`${ROUGHLY}(`) || MORE_THAN_A_VALUE.test(both)) return [];
  const isFractional = (side: string): boolean => !CALL.test(side) && holdsFraction(side);
  const { type, startIndex, endIndex } = sides.right;
  const mayHoldFraction = type === 'identifier' && testHoldsFraction;
  const isWhole = isWholeFromFractions(right, left);
  if (!(isWhole || [left, right].some(isFractional) || mayHoldFraction)) return [];
  return [insertion(startIndex, `${ROUGHLY}(`), insertion(endIndex, isWhole ? '.0)' : ')')];
}

function loosenTest(tests: string, test: Node): Edit[] {
  const { start, end } = linesAround(tests, test);
  if (mustBeExact(tests.slice(start, end))) return [];
  // Its decorators count too: they hold the values of a parametrized test.
  const isFractional = holdsFraction(bareCode(test));
  return equalitiesIn(test).flatMap((sides) => loosen(sides, isFractional));
}

/** Lets each equality that expects a fraction pass on a rounding error. */
export function tolerateRounding(tests: string): string {
  const hasHelper = tests.includes(HELPER);
  if (!hasHelper && new RegExp(`\\b${ROUGHLY}\\b(?! \\w)`).test(tests)) return tests;
  const edits = readPython(tests, (root) =>
    testFunctionsOf(root).flatMap(({ statement }) => loosenTest(tests, statement)),
  );
  if (edits.length === 0) return tests;
  const tolerant = applyEdits(tests, edits);
  return hasHelper ? tolerant : `${tolerant.trimEnd()}\n${HELPER}`;
}
