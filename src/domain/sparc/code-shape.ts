const COMMENT = /\/\*[^]*?(?:\*\/|$)|\/\/.*|#.*|"""[^]*?(?:"""|$)/g;
const TOKEN = /\.?[A-Za-z_$][\w$]*|\d+|[^\s;{}]/g;
const STRUCTURE = new Set(
  'if else elif for while do switch case return break continue throw raise new in of not and or'.split(
    ' ',
  ),
);

/** A program's control flow, operators and method calls, without its names, comments and layout. */
export function shapeOf(code: string): string {
  const tokens = code.replaceAll(COMMENT, '').match(TOKEN) ?? [];
  return tokens
    .filter((token) => !/^[A-Za-z_$]/.test(token) || STRUCTURE.has(token))
    .filter((token) => !`'"\`:,()`.includes(token))
    .join(' ');
}
