import { flatten, parse, type Statement } from './statements';

export const IMPLEMENTATION = 'implementation';

export interface PythonBinding {
  module: string;
  /** Absent when the module itself is bound. */
  imported?: string;
  local: string;
}

export function bindingsOf({ shape }: Statement): PythonBinding[] {
  const [, module, list] = /^(?:from +([\w.]+) +)?import\b(.*)$/s.exec(shape) ?? [];
  return (list?.replace(/[()]/g, ' ').split(',') ?? []).flatMap((part) => {
    const [name, , local = name] = part.trim().split(/\s+/);
    if (!name || !local) return [];
    return [module ? { module, imported: name, local } : { module: name, local }];
  });
}

export function implementationBindings(lines: readonly Statement[]): Map<string, PythonBinding> {
  const bindings = lines.flatMap(bindingsOf).filter(({ module }) => module === IMPLEMENTATION);
  return new Map(bindings.map((binding) => [binding.local, binding]));
}

export function importedNames(tests: string): string[] {
  const lines = flatten(parse(tests));
  const bindings = implementationBindings(lines);
  const members = lines
    .flatMap(({ shape }) => [...shape.matchAll(/(?<![\w.])(\w+)\.(\w+)/g)])
    .filter(([, owner = '']) => bindings.has(owner) && !bindings.get(owner)?.imported)
    .map(([, , member]) => member);
  return [...[...bindings.values()].map(({ imported }) => imported), ...members].filter(
    (name): name is string => name !== undefined && name !== '*',
  );
}
