import { dialectOf, folderOf, joinPath } from './paths';

export interface Import {
  /** As written: `../src/a.js`, `pkg.module`, `example.com/m/pkg`. */
  from: string;
  /** As the other module exports them. A script's default import is `default`. */
  names: string[];
}

const ES_IMPORT = /\b(?:import|export) ([\w$\s,{}*]{1,2000}?)\bfrom *['"]([^'"\n]+)['"]/g;
const CALLED_IMPORT =
  /(?:\{([\w$\s,:]{1,2000})\} *= *(?:await )?)?\b(?:require|import) *\(? *['"]([^'"\n]+)['"]/g;
const PYTHON_IMPORT = /^[ \t]*(?:from +([\w.]+) +import +(\([^()]*\)|.*)|import +([\w.]+))/gm;
const GO_IMPORT = /^(?:import |\t)(?:[\w.]+ )?"([^"\n]+)"$/gm;
const SCRIPT_ENDINGS = ['ts', 'tsx', 'js', 'jsx', 'mjs', 'cjs', 'mts', 'cts'];

const firstWords = (list = ''): string[] =>
  list.split(',').flatMap((item) => /^[\s(]*(?!type )([\w$]+)/.exec(item.trim())?.[1] ?? []);

export function importsOf(path: string, text: string): Import[] {
  switch (dialectOf(path)) {
    case 'script':
      return [
        ...[...text.matchAll(ES_IMPORT)].map(([, clause = '', from = '']) => ({
          from,
          names: clause.startsWith('type ')
            ? []
            : [...(/^[\w$]/.test(clause) ? ['default'] : []), ...firstWords(clause.split('{')[1])],
        })),
        ...[...text.matchAll(CALLED_IMPORT)].map(([, list, from = '']) => ({
          from,
          names: firstWords(list),
        })),
      ];
    case 'python':
      return [...text.matchAll(PYTHON_IMPORT)].map(([, from, list, whole = '']) => ({
        from: from ?? whole,
        names: firstWords(list),
      }));
    case 'go':
      return [...text.matchAll(GO_IMPORT)].map(([, from = '']) => ({ from, names: [] }));
    default:
      return [];
  }
}

/** The places, without an ending, that a Python module could be in. */
export function pythonPlaces(importer: string, module: string): string[] {
  const dots = /^\.*/.exec(module)?.[0].length ?? 0;
  const tail = '../'.repeat(Math.max(0, dots - 1)) + module.slice(dots).replaceAll('.', '/');
  const roots = dots > 0 ? [folderOf(importer)] : ['', 'src', folderOf(importer)];
  return roots.flatMap((root) => joinPath(root, tail) ?? []);
}

/** The file of the repository that an import names. Go imports folders, so it has none. */
export function resolveImport(
  importer: string,
  from: string,
  exists: (path: string) => boolean,
): string | undefined {
  if (dialectOf(importer) === 'python') {
    return pythonPlaces(importer, from)
      .flatMap((place) => [`${place}.py`, `${place}/__init__.py`])
      .find(exists);
  }
  const aliased = /^[@~]\/(.*)/.exec(from)?.[1];
  if (!aliased && !from.startsWith('.')) return undefined;
  const place = aliased ? `src/${aliased}` : joinPath(folderOf(importer), from);
  if (place === undefined) return undefined;
  const stems = [place.replace(/\.[cm]?jsx?$/, ''), place ? `${place}/index` : 'index'];
  const guesses = stems.flatMap((stem) => SCRIPT_ENDINGS.map((ending) => `${stem}.${ending}`));
  return [place, ...guesses].find(exists);
}
