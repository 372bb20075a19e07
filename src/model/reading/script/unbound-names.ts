import ts from 'typescript';
import { isReference } from './tree';

// What Deno has and some versions of Node lack.
const OTHER_GLOBALS =
  /^(?:arguments|Deno|self|navigator|Temporal|Iterator|Float16Array|WebSocket|URLPattern|\w*(?:Event|EventListener|DisposableStack)|SuppressedError)$/;

function declares(node: ts.Node): node is ts.Identifier {
  const { parent } = node;
  if (!ts.isIdentifier(node) || isReference(node)) return false;
  return !ts.isPropertyAccessExpression(parent) && !ts.isPropertyAssignment(parent);
}

/** Whether running the code looks the name up, as it does not for a type, a label or `typeof x`. */
function isLookedUp(node: ts.Node): node is ts.Identifier {
  if (!isReference(node)) return false;
  const { parent } = node;
  return !(
    ts.isTypeNode(parent) ||
    ts.isQualifiedName(parent) ||
    ts.isTypeOfExpression(parent) ||
    ts.isLabeledStatement(parent) ||
    ts.isBreakOrContinueStatement(parent) ||
    (ts.isBindingElement(parent) && parent.propertyName === node)
  );
}

/** Gives the names among some nodes that no scope of their file declares. */
export function unboundReader(
  wholeFile: readonly ts.Node[],
): (nodes: readonly ts.Node[]) => string[] {
  const declared = new Set(wholeFile.filter(declares).map(({ text }) => text));
  return (nodes) =>
    [...new Set(nodes.filter(isLookedUp).map(({ text }) => text))].filter(
      (name) => name && !declared.has(name) && !(name in globalThis) && !OTHER_GLOBALS.test(name),
    );
}
