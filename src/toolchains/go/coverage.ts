import { posix } from 'node:path';
import { z } from 'zod';
import type { LinesByFile } from '../../domain/ports/project-runner';
import type { Mount } from '../jail';
import { INSIDE } from '../places';
import { pathsOf } from '../repo-files';
import { jsonLines, readReportFile, type Report } from '../reports/report';
import { quote } from '../shell-words';
import type { Setup } from '../toolchain';
import { linesOfBlocks, readSource, type GoSource } from './blocks';
import { importsOf, isGoCode, isTestFile, moduleOf, modulesIn } from './modules';

// The other side of all this is runners/repo/go-coverage.cjs.
const REQUEST = '/sparc/coverage.json';
const NOTES = 'coverage.jsonl';
const OVERLAY = '/sparc/overlay';
/** Atomic counts are the only ones that `-race` allows. */
export const COVER_MODE = '-covermode=atomic';

const noteSchema = z.object({
  folder: z.string().transform((path) => posix.relative(INSIDE.repo, path) || '.'),
  /** Absent for the run of all the package's tests. */
  test: z.string().optional(),
  isWhole: z.boolean(),
  blocks: z.array(z.string()),
  /** Among what it opened or started was a program; a file that is no longer there. */
  program: z.boolean(),
  gone: z.boolean(),
});

type Note = z.infer<typeof noteSchema>;

interface Covered extends GoSource {
  path: string;
  /** As a profile has it: the package's import path, then the file's name. */
  name: string;
}

export interface GoCoverage {
  flags: string;
  mounts: Mount[];
  add(report: Report, reports: string): Promise<Report>;
}

async function coveredFiles({ cover = [], tested }: Setup): Promise<Covered[]> {
  const modules = cover.length > 0 ? await modulesIn(tested) : [];
  const files: Covered[] = [];
  for (const path of cover.filter((it) => isGoCode(it) && !isTestFile(it))) {
    const [module, text] = [moduleOf(modules, path), await tested.readText(path)];
    const source = text !== undefined && (await readSource(text));
    if (!module || !source) continue;
    const name = posix.join(module.name, posix.relative(`/${module.folder}`, `/${path}`));
    files.push({ ...source, path, name });
  }
  return files;
}

/** The top-level tests behind these names, by the folder that they run in. */
function testsByFolder(names: string[]): Record<string, string[]> {
  const tests: Record<string, string[]> = {};
  for (const name of names) {
    const [, file, test] = /^(.+?_test\.go) > ([\p{L}\p{N}_]+)/u.exec(name) ?? [];
    if (!file || !test) continue;
    const known = (tests[posix.dirname(posix.join(INSIDE.repo, file))] ??= []);
    if (!known.includes(test)) known.push(test);
  }
  return tests;
}

/** For a covered package with no tests, Go would first compile a tool. So it gets an empty test file. */
function emptyTests({ tested }: Setup, files: Covered[]): Mount[] {
  const withTests = new Set(
    pathsOf(tested)
      .filter(isTestFile)
      .map((path) => posix.dirname(path)),
  );
  const packages = new Map(files.map((file) => [posix.dirname(file.path), file.packageName]));
  const added = [...packages]
    .filter(([folder]) => !withTests.has(folder))
    .map(([folder, name], at) => ({
      path: posix.join(INSIDE.repo, folder, 'sparc_test.go'),
      mount: { at: `${OVERLAY}/${at}.go`, text: `package ${name}\n` },
    }));
  const Replace = Object.fromEntries(added.map(({ path, mount }) => [path, mount.at]));
  const overlay = { at: `${OVERLAY}/overlay.json`, text: JSON.stringify({ Replace }) };
  return [overlay, ...added.map(({ mount }) => mount)];
}

/** The folders whose `TestMain` may start a program. That comes before Go logs anything. */
async function mainsIn({ tested }: Setup, notes: Note[]): Promise<(note: Note) => boolean> {
  const paths = pathsOf(tested);
  const ranIn = new Set(notes.map(({ folder }) => folder));
  const withMain = new Set<string>();
  for (const path of paths.filter((it) => isTestFile(it) && ranIn.has(posix.dirname(it)))) {
    if ((await tested.readText(path))?.includes('TestMain')) withMain.add(posix.dirname(path));
  }
  const execs = withMain.size > 0 && (await importsOf(tested, paths)).includes('os/exec');
  return ({ folder, gone }) => withMain.has(folder) && (execs || gone);
}

async function addCoverage(
  setup: Setup,
  files: Covered[],
  report: Report,
  reports: string,
): Promise<Report> {
  const { outputLimitBytes } = setup.settings;
  const text = await readReportFile(posix.join(reports, NOTES), outputLimitBytes).catch(() => '');
  const notes = [...jsonLines(text)].flatMap((line) => noteSchema.safeParse(line).data ?? []);
  if (notes.length === 0) return report;
  const mayStartInMain = await mainsIn(setup, notes);
  const sawAll = (note: Note): boolean => note.isWhole && !note.program && !mayStartInMain(note);
  const linesOf = (some: Note[], side: 'ran' | 'missed'): LinesByFile => {
    const blocks = some.flatMap((note) => note.blocks);
    return Object.fromEntries(files.map((it) => [it.path, linesOfBlocks(it, blocks)[side]]));
  };

  const wanted = new Set(setup.coverTests);
  const known = new Map<string, LinesByFile | undefined>();
  const ranBy = (folder: string, test: string): LinesByFile | undefined => {
    const here = notes.filter((note) => note.folder === folder);
    const alone = here.filter((note) => note.test === test);
    // One that did not pass alone, or not in time, is given all that its package ran.
    const own = alone.length > 0 ? alone : here.filter((note) => note.test === undefined);
    return own.length > 0 && own.every(sawAll) ? linesOf(own, 'ran') : undefined;
  };
  const cases = report.cases.map((test) => {
    const { file = '', titles } = test;
    if (!wanted.has([file, ...titles].join(' > '))) return test;
    const [folder, top = ''] = [posix.dirname(file), titles[0]?.split('/')[0]];
    const key = `${folder} ${top}`;
    if (!known.has(key)) known.set(key, ranBy(folder, top));
    return { ...test, ran: known.get(key) };
  });
  const missed = notes.every(sawAll) ? linesOf(notes, 'missed') : {};
  return { ...report, cases, coverage: { ran: linesOf(notes, 'ran'), missed } };
}

/** Undefined if none of the files that were asked about can be measured. */
export async function goCoverage(setup: Setup): Promise<GoCoverage | undefined> {
  const files = await coveredFiles(setup);
  if (files.length === 0) return undefined;
  const packages = new Set(files.map(({ name }) => posix.dirname(name)));
  const request = {
    files: files.map(({ name }) => name),
    tests: testsByFolder(setup.coverTests ?? []),
  };
  return {
    flags: `${COVER_MODE} -coverpkg=${quote([...packages].join(','))} -overlay=${OVERLAY}/overlay.json`,
    mounts: [{ at: REQUEST, text: JSON.stringify(request) }, ...emptyTests(setup, files)],
    add: (report, reports) => addCoverage(setup, files, report, reports),
  };
}
