import type { RepoTestRun } from '../../domain/ports/project-runner';
import type { Repo, TextEdits } from '../../domain/ports/repo';
import { resolveImport } from '../../domain/repo/imports';
import { belongsToTests, dialectOf, folderOf, nameOf } from '../../domain/repo/paths';
import { textFilesOf } from '../../domain/repo/scan';
import { escapeRegExp, mentions } from '../../domain/repo/source-text';
import { bareCodeOf } from '../../syntax/bare-code';
import { importsInFile } from '../../syntax/imports';
import { placeFor } from './stubs';
import { declarationsOf } from '../../domain/repo/symbols';

type Readable = Pick<Repo, 'files' | 'readText'>;

/** A name that the tests look for in `path`, which lacks it. */
interface Lack {
  name: string;
  path: string;
  /** The ways in which a request could name that place. */
  spellings: string[];
}

const NOT_THERE = /([\w$]+)\)? is not a (?:function|constructor)|has no attribute '(\w+)'/g;
const GO_UNDEFINED = /undefined: (?:(\w+)\.)?(\w+)/g;

/** What a module that is imported whole is called, and what is taken from it. */
function namesThrough(source: string, from: string): string[] {
  const module = escapeRegExp(from);
  const binding = new RegExp(
    `([\\w$]+)(?: from | *= *(?:await )?(?:require|import)\\()['"]${module}['"]|import ${module} as (\\w+)`,
  ).exec(source);
  const local = binding?.[1] ?? binding?.[2] ?? from;
  const members = source.matchAll(
    new RegExp(`(?<![\\w$./])${escapeRegExp(local)}\\.([\\w$]+)`, 'g'),
  );
  return [local, ...[...members].map(([, name = '']) => name)];
}

async function lacksOf(
  repo: Readable,
  tests: TextEdits,
  { run, stubs }: { run: RepoTestRun; stubs: TextEdits },
): Promise<Lack[]> {
  const paths = new Set(repo.files.map(({ path }) => path));
  const said = [...run.cases, ...run.broken].map(({ message }) => message ?? '').join('\n');
  const notThere = new Set([...said.matchAll(NOT_THERE)].map(([, a, b]) => a ?? b));
  const lacks: Lack[] = [];
  for (const [test, source] of Object.entries(tests)) {
    const dialect = dialectOf(test);
    if (!source || !dialect) continue;
    if (dialect === 'go') {
      const own = /^package (\w+)/m.exec(source)?.[1] ?? '';
      for (const [, from = own, name = ''] of said.matchAll(GO_UNDEFINED)) {
        lacks.push({ name, path: test, spellings: [from] });
      }
      continue;
    }
    for (const { from, names } of await importsInFile(test, source)) {
      const found = resolveImport(test, from, (path) => paths.has(path));
      const path = found ?? placeFor(test, from, paths);
      if (!path || belongsToTests(path) || !(found ?? Object.hasOwn(stubs, path))) continue;
      const code = await bareCodeOf(path, (await repo.readText(path)) ?? '');
      const stubbed = await bareCodeOf(path, stubs[path] ?? '');
      for (const name of [...names, ...namesThrough(source, from)]) {
        const isLacking = !found || notThere.has(name) || mentions(stubbed, name);
        if (isLacking && !mentions(code, name)) {
          lacks.push({ name, path, spellings: [nameOf(path), from] });
        }
      }
    }
  }
  return lacks;
}

/**
 * Tests that look for an existing function in the wrong place fail whatever it does, and a copy in
 * that place would pass them with the fault untouched. Only the request may ask for such a namesake.
 */
export async function misplacedName(
  repo: Readable,
  tests: TextEdits,
  red: { run: RepoTestRun; stubs: TextEdits },
  request: string,
): Promise<string | undefined> {
  const lacks = (await lacksOf(repo, tests, red)).filter(
    ({ spellings }) => !spellings.some((spelling) => mentions(request, spelling)),
  );
  if (lacks.length === 0) return undefined;
  for await (const { path, text } of textFilesOf(repo)) {
    if (belongsToTests(path)) continue;
    // A method is no namesake: it cannot be imported.
    const declared = declarationsOf(path, text)
      .filter(({ start }) => !/^(?:\s|func \()/.test(text.slice(start, start + 6)))
      .map(({ name }) => name);
    const lack = lacks.find(
      (it) => dialectOf(it.path) === dialectOf(path) && declared.includes(it.name),
    );
    if (!lack) continue;
    const place = dialectOf(path) === 'go' ? `the package in ./${folderOf(lack.path)}` : lack.path;
    return `${lack.name} is in ${path}, so import it from there; the request does not ask for one in ${place}`;
  }
  return undefined;
}
