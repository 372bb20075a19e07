import { dialectOf, type SourceDialect } from './paths';

export type SourceLanguage = SourceDialect | 'java' | 'rust';

export function languageOf(path: string): SourceLanguage | undefined {
  if (path.endsWith('.java')) return 'java';
  return path.endsWith('.rs') ? 'rust' : dialectOf(path);
}

export interface Declaration {
  name: string;
  /** The start of its line. */
  start: number;
  isFunction: boolean;
}

const DECLARATIONS: Record<SourceLanguage, RegExp> = {
  script:
    /^(?:export (?:default )?)?(?:(?:async )?function\*? *(?<fn>[\w$]+)|(?:const|let|var) (?<arrow>[\w$]+) *= *(?:async )?(?:function\b|\(|[\w$]+ *=>)|(?:abstract )?(?:class|interface|type|enum) (?<type>[\w$]+))|^[\w$.]+\.(?<assigned>[\w$]+) *= *(?:async )?(?:function\b|\([^()\n]*\) *=>)|^export const (?<value>[\w$]+)|^(?: {2}| {4}|\t)(?:(?:static|async|public|private|protected) )*(?!(?:if|for|while|switch|catch|function|return)\b)(?<method>[\w$]+)\([^()\n]*\)(?:: [^{\n]+)? \{$/gm,
  python: /^(?: {4})?(?:async )?def (?<fn>\w+)|^class (?<type>\w+)/gm,
  go: /^func (?:\([^)\n]*\) )?(?<fn>\w+)|^type (?<type>\w+)/gm,
  java: /^[ \t]{0,8}(?:(?:public|protected|private|static|final|abstract|sealed) )*(?:class|interface|enum|record) (?<type>\w+)|^(?: {2}| {4}|\t)(?!return |new |throw |else )\w[\w<>[\].,? ]{0,160} (?<method>[a-z_]\w*)\(/gm,
  rust: /^(?: {4})?(?:pub(?:\([\w ]+\))? )?(?:(?:(?:const|async|unsafe) )*fn (?<fn>\w+)|(?:struct|enum|trait|type) (?<type>\w+))/gm,
};

/**
 * What a file declares, by the look of its lines. A map reads every file of a repository, and
 * parsing them all would take over ten times as long.
 */
export function declarationsOf(path: string, text: string): Declaration[] {
  const language = languageOf(path);
  if (!language) return [];
  return [...text.matchAll(DECLARATIONS[language])].map(({ groups = {}, index }) => {
    const other = groups.type ?? groups.value;
    const name = other ?? groups.fn ?? groups.arrow ?? groups.assigned ?? groups.method ?? '';
    return { name, start: index, isFunction: other === undefined };
  });
}

const IMPORTED =
  /\b(?:from|import|require) *\(? *['"]([^'"\n]+)['"]|^[ \t]*(?:import|from(?= +[\w.]+ +import)) +([\w.]+)/gm;

/** The modules that a script or a Python file seems to import, read in the same way. */
export const modulesNamedIn = (text: string): string[] =>
  [...text.matchAll(IMPORTED)].map(([, quoted, dotted = '']) => quoted ?? dotted);
