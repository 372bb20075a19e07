import { join, posix } from 'node:path';
import { z } from 'zod';
import type { LinesByFile } from '../../../domain/ports/project-runner';
import { isRunnable, tokensOf } from '../../../syntax/tokens';
import { INSIDE } from '../../places';
import { jsonLines, readReportFile, type Report } from '../../reports/report';
import { quote } from '../../shell-words';
import type { EndedRun, Setup } from '../../toolchain';
import { isScript } from '../file-names';
import { type Offsets, offsetsOf, paint, type TokenizedSource } from './source-lines';

const FOLDER = 'coverage';
const RECORDS = `${INSIDE.reports}/${FOLDER}`;
/** More names would not fit in a command line. The other tests are not measured. */
const MOST_NAME_BYTES = 40_000;
/** Vitest gives these to the compiler, and runs nothing. */
const TYPE_TEST = /-d\.[cm]?tsx?$/;

/** Shell that has every Node process from here on record its coverage. */
export const RECORD_COVERAGE = `export SPARC_COVERAGE=${RECORDS} NODE_OPTIONS="--require=${INSIDE.runner}/coverage.cjs $NODE_OPTIONS"`;

const fromRoot = z.string().transform((path) => posix.relative(INSIDE.repo, path));

/** What one process ran between two moments. See `runners/repo/coverage.cjs`. */
const windowSchema = z.object({
  event: z.literal('window'),
  file: fromRoot.optional(),
  titles: z.array(z.string()),
  isShared: z.boolean(),
  /** A test started this process. */
  isChild: z.boolean(),
  spawned: z.boolean().optional(),
  /** It started a process or a thread that records nothing. */
  isBlind: z.boolean().optional(),
  /** The other files that ran, of those that have no source map. */
  unmapped: z.array(fromRoot),
  /** It ran a text that is no file, and may have been made from any. */
  evals: z.boolean(),
  scripts: z.array(
    z.object({
      hash: z.string().regex(/^[0-9a-f]+$/),
      ranges: z.array(z.tuple([z.number(), z.number(), z.number()])),
    }),
  ),
});
const eventSchema = z.discriminatedUnion('event', [
  windowSchema,
  z.object({ event: z.enum(['begin', 'end']), id: z.string() }),
]);
const scriptSchema = z.object({
  path: z.string().optional(),
  code: z.string(),
  map: z.unknown().optional(),
  mapPath: z.string().optional(),
});

type Window = z.infer<typeof windowSchema>;
type Lines = Map<string, Set<number>>;

/** Shell that says what is to be recorded. */
export function askForCoverage({ cover = [], coverTests = [] }: Setup): string {
  const files = cover.filter(isScript).map((path) => posix.join(INSIDE.repo, path));
  let bytes = Buffer.byteLength(files.join());
  const tests = coverTests.filter((name) => (bytes += Buffer.byteLength(name)) < MOST_NAME_BYTES);
  const wanted = quote(JSON.stringify({ files, tests }));
  return `mkdir -p ${RECORDS}; printf %s ${wanted} >${RECORDS}/wanted.json`;
}

/** Records that are too large or damaged leave the report as it is: coverage never turns a result. */
export function withCoverage(
  report: Report,
  setup: Setup,
  { reports }: EndedRun,
  hasBuild: boolean,
): Promise<Report> {
  const read = (name: string): Promise<string> =>
    readReportFile(join(reports, FOLDER, name), setup.settings.outputLimitBytes);
  return measure(report, setup, read, hasBuild).catch((error: unknown) => {
    setup.logger.debug('Could not read the coverage of a run', { error });
    return report;
  });
}

async function measure(
  report: Report,
  setup: Setup,
  read: (name: string) => Promise<string>,
  hasBuild: boolean,
): Promise<Report> {
  const windows: Window[] = [];
  const unfinished = new Set<string>();
  for (const line of jsonLines(await read('log.jsonl'))) {
    const said = eventSchema.parse(line);
    if (said.event === 'window') windows.push(said);
    else if (said.event === 'begin') unfinished.add(said.id);
    else unfinished.delete(said.id);
  }
  if (windows.length === 0) return report;
  const sources = await sourcesOf(setup);
  const { linesIn, known, lost } = await trace(windows, sources, read);
  // A build may have compiled a file into anything, or run it.
  const paths = [...sources.keys()].filter((it) => !lost.has(it) && (known.has(it) || !hasBuild));
  const ranIn = (some: Window[]): LinesByFile => {
    const union = (path: string): number[] => [
      ...new Set(some.flatMap((window) => [...(linesIn.get(window)?.get(path) ?? [])])),
    ];
    return Object.fromEntries(paths.map((path) => [path, union(path).sort((a, b) => a - b)]));
  };
  const runsGenerated = ({ unmapped }: Window): boolean =>
    unmapped.some((path) => !setup.tested.read(path));

  const files = new Set(report.cases.map(({ file }) => file));
  const children = windows.filter(({ isChild }) => isChild);
  const wasRecorded = (file?: string): boolean =>
    /^(?:mocha|ava)$/.test(setup.plan.framework) || windows.some((it) => it.file === file);
  const cases = report.cases.map((test) => {
    if (!setup.coverTests?.length) return test;
    const ofFile = windows.filter(({ file }) => file === test.file || !file || !files.has(file));
    const own = ofFile.filter(({ titles }) => titles.some((it) => test.titles.includes(it)));
    const isUncut = wasRecorded(test.file) && ofFile.every(({ isShared }) => isShared);
    if ((own.length === 0 && !isUncut) || own.some(({ evals }) => evals)) return test;
    const all = [...own, ...ofFile.filter(({ isShared, isChild }) => isShared && !isChild)];
    if (all.some(({ spawned }) => spawned)) {
      if (unfinished.size > 0) return test;
      all.push(...children);
    }
    return all.some((it) => it.isBlind || runsGenerated(it)) ? test : { ...test, ran: ranIn(all) };
  });

  const ran = ranIn(windows);
  const sawAll =
    unfinished.size === 0 &&
    !windows.some((it) => it.isBlind || (hasBuild && runsGenerated(it))) &&
    report.cases.every(
      ({ file = '', status }) => status === 'skipped' || TYPE_TEST.test(file) || wasRecorded(file),
    );
  const missedIn = (path: string): number[] => {
    const tokens = sources.get(path)?.tokens.filter(isRunnable) ?? [];
    const run = new Set(ran[path]);
    const lines = known.get(path) ?? new Set(tokens.map(({ line }) => line));
    return [...lines].filter((line) => !run.has(line)).sort((a, b) => a - b);
  };
  const certain = sawAll ? paths : [];
  const missed = Object.fromEntries(certain.map((path) => [path, missedIn(path)]));
  const unloaded = certain.filter((path) => !known.has(path));
  return { ...report, cases, coverage: { ran, missed, unloaded } };
}

async function sourcesOf({ cover = [], tested }: Setup): Promise<Map<string, TokenizedSource>> {
  const sources = new Map<string, TokenizedSource>();
  for (const path of cover.filter(isScript)) {
    // With its own line ends, which V8's offsets count.
    const text = new TextDecoder().decode(tested.read(path)?.bytes);
    const tokens = await tokensOf(path, text);
    if (tokens) sources.set(path, { path: posix.join(INSIDE.repo, path), text, tokens });
  }
  return sources;
}

/** The lines that ran in each window, the lines of each loaded file, and the files without a trace. */
async function trace(
  windows: Window[],
  sources: Map<string, TokenizedSource>,
  read: (name: string) => Promise<string>,
): Promise<{ linesIn: Map<Window, Lines>; known: Lines; lost: Set<string> }> {
  const known: Lines = new Map();
  const lost = new Set<string>();
  const add = (lines: Lines, path: string, more: Iterable<number>): unknown =>
    lines.set(path, new Set([...(lines.get(path) ?? []), ...more]));
  const scripts = new Map<string, { length: number; parts: Map<string, Offsets> }>();
  for (const hash of new Set(windows.flatMap((it) => it.scripts.map((one) => one.hash)))) {
    const script = scriptSchema.parse(JSON.parse(await read(`${hash}.json`)));
    const parts = new Map<string, Offsets>();
    for (const [path, source] of sources) {
      const offsets = offsetsOf(script, source);
      if (offsets === 'lost') lost.add(path);
      else if (offsets) parts.set(path, offsets);
    }
    for (const [path, offsets] of parts) add(known, path, offsets.keys());
    scripts.set(hash, { length: script.code.length, parts });
  }

  const linesIn = new Map<Window, Lines>();
  for (const window of windows) {
    const lines: Lines = new Map();
    for (const { hash, ranges } of window.scripts) {
      const { length = 0, parts = [] } = scripts.get(hash) ?? {};
      const ran = paint(length, ranges);
      for (const [path, offsets] of parts) {
        const hit = [...offsets].flatMap(([line, all]) => (all.some((at) => ran[at]) ? line : []));
        add(lines, path, hit);
      }
    }
    linesIn.set(window, lines);
  }
  return { linesIn, known, lost };
}
