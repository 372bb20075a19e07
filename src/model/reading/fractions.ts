// These read code whose strings and comments are blanked out.
const FRACTION = /(?<![\w$.])(?:\d*\.\d|\d+e-\d)/i;
const INEXACT_STEP =
  /(?<!\/)\/(?!\/)|\b[Mm]ath\.(?!floor|ceil|trunc|round|max|min|abs|inf|comb|fact)/;
const SMALL_INTEGER = /^-?\d{1,6}$/;
const ABOUT_ROUNDING = /(?<![A-Za-z])round|Round|[Pp]recis|[Dd]ecimal[ _]?[Pp]laces/;

export const TOLERANCE = { relative: '1e-9', absolute: '1e-12' };

export function holdsFraction(code: string): boolean {
  return FRACTION.test(code) || INEXACT_STEP.test(code);
}

/** As in `hypot(0.6, 0.8)` and `1`: the way there is inexact, though the value is whole. */
export function isWholeFromFractions(expected: string, actual: string): boolean {
  return SMALL_INTEGER.test(expected.trim()) && FRACTION.test(actual);
}

/** Where rounding is the job, a rounding error is the fault to catch. */
export function mustBeExact(test: string): boolean {
  return ABOUT_ROUNDING.test(test);
}
