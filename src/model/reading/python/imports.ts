import { fieldOf } from '../../../syntax/nodes';
import type { Node } from '../../../syntax/parse';
import { readPython } from './tree';

export const IMPLEMENTATION = 'implementation';
export const IMPORTS = ['import_statement', 'import_from_statement', 'future_import_statement'];

export interface PythonBinding {
  module: string;
  /** Absent when the module itself is bound. */
  imported?: string;
  local: string;
}

export function bindingsOf(statement: Node): PythonBinding[] {
  if (!IMPORTS.includes(statement.type)) return [];
  const module = fieldOf(statement, 'module_name')?.text;
  const all = statement.descendantsOfType('wildcard_import');
  return [...statement.childrenForFieldName('name'), ...all].map((part) => {
    const name = (fieldOf(part, 'name') ?? part).text;
    const local = fieldOf(part, 'alias')?.text ?? name;
    return module ? { module, imported: name, local } : { module: name, local };
  });
}

/** What is taken from the implementation, by its name in the file. */
export function implementationBindings(root: Node): Map<string, PythonBinding> {
  const all = root.descendantsOfType(IMPORTS).flatMap(bindingsOf);
  const bindings = all.filter(({ module }) => module === IMPLEMENTATION);
  return new Map(bindings.map((binding) => [binding.local, binding]));
}

export function importedNames(tests: string): string[] {
  return readPython(tests, (root) => {
    const bindings = implementationBindings(root);
    const members = root.descendantsOfType('attribute').map((member) => {
      const owner = bindings.get(fieldOf(member, 'object')?.text ?? '');
      return owner && !owner.imported ? fieldOf(member, 'attribute')?.text : undefined;
    });
    return [...[...bindings.values()].map(({ imported }) => imported), ...members].filter(
      (name): name is string => name !== undefined && name !== '*',
    );
  });
}
