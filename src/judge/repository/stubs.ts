import type { Repo, TextEdits } from '../../domain/ports/repo';
import { pythonPlaces, resolveImport } from '../../domain/repo/imports';
import { belongsToTests, dialectOf, folderOf, joinPath } from '../../domain/repo/paths';
import { mentions } from '../../domain/repo/source-text';
import { bareCodeOf } from '../../syntax/bare-code';
import { importsInFile } from '../../syntax/imports';

const PASSES_NAMES_ON = /\bexport \*|\bimport \*$/m;

/** Where a module that does not exist yet would go. A package that is not installed has no place. */
export function placeFor(importer: string, from: string, paths: Set<string>): string | undefined {
  if (dialectOf(importer) === 'python') {
    const folders = new Set([...paths].map(folderOf));
    const place = pythonPlaces(importer, from).find((each) => folders.has(folderOf(each)));
    return place && `${place}.py`;
  }
  const place = from.startsWith('.') ? joinPath(folderOf(importer), from) : undefined;
  if (!place) return undefined;
  return dialectOf(place) ? place : `${place}.${/\.tsx?$/.test(importer) ? 'ts' : 'js'}`;
}

function stubOf(path: string, name: string, isModule: boolean): string {
  if (dialectOf(path) === 'python') return `\ndef ${name}(*args, **kwargs):\n    pass\n`;
  if (!isModule) return `\nmodule.exports.${name} = function () {};\n`;
  const declared = name === 'default' ? 'default function ' : `function ${name}`;
  // Without types, a runner that checks them would refuse the tests' calls.
  return `\nexport ${declared}${/\.[cm]?tsx?$/.test(path) ? '(...args: any[]): any' : '()'} {}\n`;
}

/**
 * Stand-ins that return nothing, for what the tests import and the base lacks. `errors` is what the
 * runner said of the base: only there can a missing module be told from an installed package.
 */
export async function stubsFor(
  repo: Pick<Repo, 'files' | 'readText'>,
  tests: TextEdits,
  errors: string,
): Promise<TextEdits> {
  const paths = new Set([...repo.files.map(({ path }) => path), ...Object.keys(tests)]);
  const stubs = new Map<string, string>();
  for (const [importer, source] of Object.entries(tests)) {
    const dialect = dialectOf(importer);
    if (!source || !dialect || dialect === 'go') continue;
    for (const { from, names } of await importsInFile(importer, source)) {
      const found = resolveImport(importer, from, (path) => paths.has(path));
      const mayBeNew = dialect === 'script' || errors.includes(`${from.replace(/^\.+/, '')}'`);
      const path = found ?? (mayBeNew ? placeFor(importer, from, paths) : undefined);
      if (!path || belongsToTests(path) || dialectOf(path) !== dialect) continue;

      const text = stubs.get(path) ?? (await repo.readText(path)) ?? '';
      const code = await bareCodeOf(path, text);
      const isUnsure = PASSES_NAMES_ON.test(code) || path.endsWith('__init__.py');
      const missing = names.filter((name) => {
        if (name === 'default' && code.includes('module.exports')) return false;
        return !mentions(code, name) && (!isUnsure || errors.includes(`'${name}'`));
      });
      if (found && missing.length === 0) continue;
      const isModule =
        /^(?:import|export)\b/m.test(found ? code : source) && !path.endsWith('.cjs');
      stubs.set(path, text + missing.map((name) => stubOf(path, name, isModule)).join(''));
    }
  }
  return Object.fromEntries(stubs);
}
