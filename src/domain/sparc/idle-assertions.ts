const STRING_OR_COMMENT = /'(?:[^'\\\n]|\\.)*'?|"(?:[^"\\\n]|\\.)*"?|`[^`$]*`|\/\/.*|#.*/g;
const LITERAL_WORD = /\b(?:true|false|null|undefined|True|False|None|not|and|or|is|in)\b/g;
const ASSERTION = /\b(?:assert\w*(?:\.\w+){0,2}|expect(?=\()|ok(?=\()|raises(?=\())/g;
const CONSTANTS = /[^\p{L}_$;\n\\]*(?=[;\n]|$)/uy;
const SELF_COMPARISON = /\(([\w$.]+), *\1\)| ([\w.]+) *== *\2 *(?=\n|$)/y;

function isIdleAt(code: string, index: number): boolean {
  CONSTANTS.lastIndex = SELF_COMPARISON.lastIndex = index;
  if (SELF_COMPARISON.test(code)) return true;
  const [operands] = CONSTANTS.exec(code) ?? [];
  // An open bracket means that the assertion goes on in the next line.
  return (
    operands !== undefined && operands.split(/[([{]/).length <= operands.split(/[)\]}]/).length
  );
}

/**
 * Whether a test has assertions and none of them depends on any code, as with `assert.ok(true)`.
 * Such a test can still fail on a stub, by using the result before it asserts.
 */
export function assertsOnlyConstants(source: string): boolean {
  const code = source
    .replaceAll(STRING_OR_COMMENT, (found) => (/^[/#]/.test(found) ? '' : '0'))
    .replaceAll(LITERAL_WORD, '0');
  const ends = [...code.matchAll(ASSERTION)].map((match) => match.index + match[0].length);
  return ends.length > 0 && ends.every((end) => isIdleAt(code, end));
}
