import ts from 'typescript';
import { EXTENSIONS, type Language } from '../../domain/language';

export function parseModule(language: Language, text: string): ts.SourceFile {
  const name = `/implementation.${EXTENSIONS[language]}`;
  return ts.createSourceFile(name, text, ts.ScriptTarget.ESNext, true);
}

/** Visits `node` and all below it, except below a node for which `visit` returns false. */
export function walk(node: ts.Node, visit: (node: ts.Node) => boolean | void): void {
  if (visit(node) !== false) ts.forEachChild(node, (child) => walk(child, visit));
}

export function lineInFile(file: ts.SourceFile, position: number): number {
  return file.getLineAndCharacterOfPosition(position).line + 1;
}
