import { applyEdits, insertion, type Edit } from '../edits';
import { holdsFraction, isWholeFromFractions, mustBeExact, TOLERANCE } from '../fractions';
import { ROUGHLY, sidesOf, testFunctionsOf } from './locate-tests';
import { flatten, parse, type Statement } from './statements';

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

function loosen(line: Statement, testHoldsFraction: boolean): Edit[] {
  const sides = sidesOf(line);
  if (!sides || sides.isIdentity || line.shape.includes(`${ROUGHLY}(`)) return [];
  const [left, right] = [sides.left.shape, sides.right.shape];
  if (MORE_THAN_A_VALUE.test(`${left} ${right}`)) return [];
  const isFractional = (side: string): boolean => !CALL.test(side) && holdsFraction(side);
  const isVariable = /^\s*(?!True|False|None)[A-Za-z_]\w*\s*$/.test(right);
  const isWhole = isWholeFromFractions(right, left);
  if (!(isWhole || [left, right].some(isFractional) || (isVariable && testHoldsFraction)))
    return [];
  const start = line.at + sides.rightAt;
  return [
    insertion(start + right.search(/\S/), `${ROUGHLY}(`),
    insertion(start + right.trimEnd().length, isWhole ? '.0)' : ')'),
  ];
}

/** Lets each equality that expects a fraction pass on a rounding error. */
export function tolerateRounding(tests: string): string {
  const hasHelper = tests.includes(HELPER);
  if (!hasHelper && new RegExp(`\\b${ROUGHLY}\\b(?! \\w)`).test(tests)) return tests;
  const edits = testFunctionsOf(parse(tests)).flatMap(({ statement }) => {
    const source = tests.slice(statement.start, statement.end);
    if (mustBeExact(source)) return [];
    // Decorators hold the values of a parametrized test.
    const decorators = tests.slice(statement.start, statement.at);
    const lines = flatten(statement.body);
    const isFractional = [decorators, ...lines.map(({ shape }) => shape)].some(holdsFraction);
    return lines.flatMap((line) => loosen(line, isFractional));
  });
  if (edits.length === 0) return tests;
  const tolerant = applyEdits(tests, edits);
  return hasHelper ? tolerant : `${tolerant.trimEnd()}\n${HELPER}`;
}
