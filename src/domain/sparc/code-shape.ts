const COMMENT_OR_STRING =
  /\/\*[^]*?(?:\*\/|$)|\/\/.*|#.*|"""[^]*?(?:"""|$)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/g;
const TYPE_SYNTAX = /(?<=\w)<[\w\s,|[\]]*>|[-=]>/g;
const TOKEN = /\.{3}|\.?[A-Za-z_$][\w$]*|\d+|[^\s;{}`:,()[\]=|]/g;
const CONTROL = new Set(
  'if else elif for while do switch case break continue throw raise new in of not and or'.split(
    ' ',
  ),
);

/**
 * The control flow, operators and method calls that a program uses, in no order. Names, types,
 * temporary variables, comments and layout leave no trace. In doubt, two programs count as one.
 */
export function shapeOf(code: string): string {
  const tokens = code.replaceAll(COMMENT_OR_STRING, '').replaceAll(TYPE_SYNTAX, '').match(TOKEN);
  return (tokens ?? [])
    .filter((token) => !/^[A-Za-z_$]/.test(token) || CONTROL.has(token))
    .sort()
    .join(' ');
}
