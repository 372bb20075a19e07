import { posix } from 'node:path';
import { z } from 'zod';
import { INSIDE } from '../places';
import { ENDED_EARLY, jsonLines, type Report } from '../reports/report';
import { LACKING } from './embedded-tests';

type Case = Report['cases'][number];
type Result = Pick<Case, 'status' | 'message'> & { name: string };

const target = z.object({ name: z.string(), kind: z.array(z.string()), src_path: z.string() });
const span = z.object({ file_name: z.string(), is_primary: z.boolean() });
const messageSchema = z.discriminatedUnion('reason', [
  z.object({ reason: z.literal('compiler-artifact'), target, executable: z.string() }),
  z.object({
    reason: z.literal('compiler-message'),
    target,
    message: z.object({ level: z.literal('error'), rendered: z.string(), spans: z.array(span) }),
  }),
]);

type Target = z.infer<typeof target>;

const END = '\n{"reason":"sparc-end"}\n';
// A failed test's output is in the report too, and may be JSON with a `reason` of its own.
const HEADING =
  /^(?= {5}Running .*\)$| {3}Doc-tests \S+$|\{"reason":"(?:compiler-|build-|sparc-end"))/m;
const DOCTEST = /^(.+?) - (.*?) ?\(line (\d+)\)/;
const SUMMARY = /^test result: \w+\. (\d+) passed; (\d+) failed/gm;

/** The results in one `running N tests` block, or undefined if it has no proper end. */
function resultsIn(block: string): Result[] | undefined {
  const summary = [...block.matchAll(SUMMARY)].at(-1);
  if (!summary) return undefined;
  const [progress = '', ...failures] = block.slice(0, summary.index).split(/^failures:$/m);
  const failed = new Set(failures.at(-1)?.match(/(?<=^ {4}).*/gm));
  const outputs = failures
    .slice(0, -1)
    .join('failures:')
    .split(/^---- (.*) stdout ----$/m);
  const printed = new Map(outputs.flatMap((part, at) => (at % 2 ? [[part, outputs[at + 1]]] : [])));
  // What a test's child process prints can stand on either side of a name.
  const lines = progress.matchAll(
    /test (\S.{0,500}?)(?: - (?:should panic|compile fail|compile))? \.\.\. (ignored)?/g,
  );
  const results = new Map<string, Result>();
  for (const [, name = '', ignored] of lines) {
    const status = failed.has(name) ? 'failed' : ignored ? 'skipped' : 'passed';
    const message = printed.get(name)?.replace(/^note: run with `RUST_BACKTRACE.*/m, '');
    results.set(name, { name, status, message });
  }
  const failing = [...results.values()].filter(({ status }) => status === 'failed');
  return failing.length === Number(summary[2]) ? [...results.values()] : undefined;
}

/** A test is named after the file of its module, and keeps the rest of its path as titles. */
function placeOf(
  name: string,
  { kind, name: own, src_path }: Target,
  paths: Set<string>,
): Omit<Case, 'status'> {
  const root = posix.relative(INSIDE.repo, src_path);
  const parts = name.split('::');
  for (let depth = parts.length - 1; depth > 0; depth--) {
    const stem = posix.join(posix.dirname(root), ...parts.slice(0, depth)).replaceAll('r#', '');
    const file = [`${stem}.rs`, `${stem}/mod.rs`].find((path) => paths.has(path));
    // Several programs may include one module.
    const program = kind.some((it) => /lib$|^proc-macro$/.test(it)) ? [] : [own];
    if (file && file !== root) return { file, titles: [...program, ...parts.slice(depth)] };
  }
  return { file: root, titles: parts };
}

/** rustdoc names an example by its line. Its place among its item's examples moves far less. */
function doctestsOf(results: Result[], root: string): Case[] {
  const counts = new Map<string, number>();
  return results
    .map(({ name, ...result }) => ({ result, parts: DOCTEST.exec(name) ?? [name, name] }))
    .sort((a, b) => Number(a.parts[3]) - Number(b.parts[3]))
    .map(({ result, parts: [, path = '', owner = ''] }) => {
      const file = posix.relative(INSIDE.repo, posix.resolve(INSIDE.repo, root, path));
      const item = owner.replace(new RegExp(`${LACKING}\\d*::`), '').replace(/<.*>/, '');
      const count = (counts.get(`${file} ${item}`) ?? 0) + 1;
      counts.set(`${file} ${item}`, count);
      return { file, titles: [item, `doctest ${count}`].filter(Boolean), ...result };
    });
}

/** Reads what cargo-test.cjs gathers. `root` is the workspace's, from which Cargo names files. */
export function readCargoReport(text: string, root: string, paths: Set<string>): Report {
  const report: Report = { ended: text.endsWith(END), cases: [], broken: [] };
  const programs = new Map<string, Target>();
  const errors = new Map<string, Set<string>>();
  const fail = (file: string, message: string): void =>
    void errors.set(file, (errors.get(file) ?? new Set<string>()).add(message));
  const manifest = posix.join(root, 'Cargo.toml');

  for (const section of text.split(HEADING)) {
    const [heading = '', ...lines] = section.split('\n');
    const said = messageSchema.safeParse([...jsonLines(heading)][0]).data;
    if (said?.reason === 'compiler-artifact') {
      programs.set(posix.basename(said.executable), said.target);
    } else if (said && !/^error: aborting due to/.test(said.message.rendered)) {
      const named = said.message.spans.find((one) => one.is_primary)?.file_name ?? '';
      const files = [posix.join(root, named), posix.relative(INSIDE.repo, said.target.src_path)];
      fail(files.find((file) => paths.has(file)) ?? manifest, said.message.rendered);
    }

    const program = programs.get(/^ +Running .*\/([^/]+)\)$/.exec(heading)?.[1] ?? '');
    if (!program && !/^ +Doc-tests /.test(heading)) {
      const script = /^error: failed to run custom build command[^]*/m.exec(section);
      if (script) fail(manifest, script[0]);
      continue;
    }
    const output = lines.join('\n').replace(/^error: \d+ targets? failed:[^]*/m, '');
    const file = program ? posix.relative(INSIDE.repo, program.src_path) : manifest;
    const hasFailed = /^error: (?:doc)?test failed/m.test(output);
    // rustdoc may run several blocks. In a program, a second one is some test's own output.
    const [, ...pieces] = output.split(/^running \d+ tests?$/m);
    const blocks = program && pieces.length > 0 ? [pieces.join('')] : pieces;
    const read = blocks.map(resultsIn);
    const results = read.flatMap((some) => some ?? []);
    if (program && blocks.length === 0) {
      // With `harness = false`, the program is the test.
      const status = hasFailed ? 'failed' : 'passed';
      report.cases.push({ file, titles: [program.name], status, message: output });
    } else if (read.includes(undefined)) {
      fail(file, `${ENDED_EARLY}\n${output.slice(-1000)}`);
    } else if (hasFailed && results.every(({ status }) => status !== 'failed')) {
      fail(file, output.slice(-1500));
    }
    const cases = program
      ? results.map(({ name, ...result }) => ({ ...placeOf(name, program, paths), ...result }))
      : doctestsOf(results, root);
    for (const one of cases) report.cases.push(one);
  }
  report.cases.sort((a, b) => a.titles.join().localeCompare(b.titles.join(), 'en'));
  report.broken = [...errors].map(([file, all]) => ({ file, message: [...all].join('\n') }));
  if (!report.ended)
    report.problem = `Cargo stopped:\n${text.replace(/^\{"reason".*\n/gm, '').slice(-1500)}`;
  return report;
}
