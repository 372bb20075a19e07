import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { basename, dirname, join } from 'node:path';
import ts from 'typescript';
import type { TypeProblem } from '../../domain/ports/sandbox';
import { lineInFile, walk } from './syntax';

const MAX_PROBLEMS = 20;
const MAX_MESSAGE = 400;
const LIBRARY_FOLDER = dirname(ts.getDefaultLibFilePath({}));
const LIBRARY = /^\/lib\.[a-z0-9.]+\.d\.ts$/;

// Node's own types are not shipped, so what comes from Node is unchecked rather than wrong.
const NODE_GLOBALS = new Set('Buffer NodeJS clearImmediate global process setImmediate'.split(' '));
const NO_MEMBER = /^Property '[^']*' does not exist on type '([\w$]+)/;
const NOT_FOUND = /^Cannot find /;

const OPTIONS: ts.CompilerOptions = {
  target: ts.ScriptTarget.ESNext,
  module: ts.ModuleKind.ESNext,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  // The worker library has the console, timers and URL, without the DOM's `name` and `length`.
  lib: ['lib.esnext.d.ts', 'lib.webworker.d.ts'],
  types: [],
  strict: true,
  allowJs: true,
  noEmit: true,
  skipLibCheck: true,
};

const libraries = new Map<string, ts.SourceFile | undefined>();

function library(name: string): ts.SourceFile | undefined {
  if (!LIBRARY.test(name)) return undefined;
  if (libraries.has(name)) return libraries.get(name);
  const path = join(LIBRARY_FOLDER, basename(name));
  if (!ts.sys.fileExists(path)) return undefined;
  libraries.set(
    name,
    ts.createSourceFile(name, readFileSync(path, 'utf8'), ts.ScriptTarget.ESNext),
  );
  return libraries.get(name);
}

/** A program that sees one file and the standard library, and nothing else of this machine. */
function programOf(file: ts.SourceFile, options: ts.CompilerOptions): ts.Program {
  return ts.createProgram([file.fileName], options, {
    getSourceFile: (name) => (name === file.fileName ? file : library(name)),
    fileExists: (name) => name === file.fileName,
    readFile: () => undefined,
    writeFile: () => undefined,
    getDefaultLibFileName: () => '/lib.d.ts',
    getDefaultLibLocation: () => '/',
    getCurrentDirectory: () => '/',
    getCanonicalFileName: (name) => name,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => '\n',
  });
}

export function parsesCleanly(file: ts.SourceFile): boolean {
  const program = programOf(file, { allowJs: true, noLib: true, noResolve: true, types: [] });
  return program.getSyntacticDiagnostics(file).length === 0;
}

/** The classes whose base is imported, so that the compiler cannot know all their members. */
function classesWithUnknownBase(file: ts.SourceFile, checker: ts.TypeChecker): string[] {
  const names: string[] = [];
  walk(file, (node) => {
    if (!ts.isHeritageClause(node) || !node.parent.name) return;
    const isUnknown = (base: ts.ExpressionWithTypeArguments): boolean =>
      (checker.getTypeAtLocation(base.expression).flags & ts.TypeFlags.Any) !== 0;
    if (node.types.some(isUnknown)) names.push(node.parent.name.text);
  });
  return names;
}

export function checkTypes(source: ts.SourceFile): TypeProblem[] {
  // Code without an export would be a script, whose names clash with the library's.
  const text = `${source.text}\nexport {};`;
  const file = ts.isExternalModule(source)
    ? source
    : ts.createSourceFile(source.fileName, text, ts.ScriptTarget.ESNext, true);
  const program = programOf(file, OPTIONS);
  const syntax = program.getSyntacticDiagnostics(file);
  const found = syntax.length > 0 ? syntax : program.getSemanticDiagnostics(file);
  const open = classesWithUnknownBase(file, program.getTypeChecker());
  return found
    .flatMap(({ start = 0, length = 0, messageText }) => {
      const message = ts.flattenDiagnosticMessageText(messageText, '\n').slice(0, MAX_MESSAGE);
      if (open.includes(NO_MEMBER.exec(message)?.[1] ?? '')) return [];
      const subject = file.text.slice(start, start + length);
      const isNodes = NODE_GLOBALS.has(subject) || isBuiltin(subject.slice(1, -1));
      const line = lineInFile(source, Math.min(start, source.text.length));
      return isNodes && NOT_FOUND.test(message) ? [] : [{ line, message }];
    })
    .slice(0, MAX_PROBLEMS);
}
