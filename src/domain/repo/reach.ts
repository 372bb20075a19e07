import type { Framework } from '../ports/repo';
import { dialectOf, type Dialect } from './paths';

const DIALECT_OF: Record<Framework, Dialect> = {
  'node:test': 'script',
  jest: 'script',
  vitest: 'script',
  pytest: 'python',
  go: 'go',
};
const COMPONENT = /\.(?:vue|svelte)$/;
const OTHER_CODE = /\.(?:rs|java|kt|scala|rb|php|cs|swift|c|cc|cpp|h|hpp|sh)$/;

const languageOf = (path: string): string | undefined =>
  dialectOf(path) ?? (COMPONENT.test(path) ? 'script' : OTHER_CODE.exec(path)?.[0]);

/** Why a green run of this runner would say nothing of a refactoring of these files. */
export function beyondTheRunner(framework: Framework, paths: string[]): string | undefined {
  const code = paths.filter(languageOf);
  const unseen =
    code.length > 0 ? code.find((path) => languageOf(path) !== DIALECT_OF[framework]) : paths[0];
  return (
    unseen && `it changes ${unseen}, which ${framework} does not run; give a testCommand that does`
  );
}
