import type { Finding } from '../../domain/judge/findings';
import type { Workspace } from '../../domain/ports/repo';
import { nameOf } from '../../domain/repo/paths';
import { escapeRegExp } from '../../domain/repo/source-text';
import { describeFault, type Fault } from '../faults';
import type { Judgement } from '../judgement';
import { hunksBetween } from '../source/hunks';

type Place = Pick<Finding, 'path' | 'line'>;

/** The first place that a tool names in one of these files: `a.js:3`, `a.ts(3,1)`, `"a.py", line 3`. */
function placeInOutput(output: string, paths: string[]): Place | undefined {
  for (const path of paths.filter((it) => output.includes(nameOf(it)))) {
    const place = `(?<![\\w.-])${escapeRegExp(nameOf(path))}(?::|\\(|", line |\\s+(?=\\d+:\\d))(\\d+)`;
    const line = Number(new RegExp(place).exec(output)?.[1]);
    if (line > 0) return { path, line };
  }
  return undefined;
}

/** Where a test's title stands, without the parameters or subtests that a runner adds to it. */
function lineOfTitle(name: string, text: string): number | undefined {
  const title = name.split(/ > |::/).at(-1) ?? name;
  const quoted = ["'", '"', '`'].map((quote) => quote + title + quote);
  const declared = ` ${title.replace(/[[/(].*/s, '')}(`;
  const at = [...quoted, declared].map((it) => text.indexOf(it)).find((index) => index >= 0);
  return at === undefined ? undefined : text.slice(0, at).split('\n').length;
}

async function placeOf(
  { base, change }: Workspace,
  { path, message }: Finding,
  fault?: Fault,
): Promise<Place | undefined> {
  const output = fault?.message ?? message;
  const name = fault?.name ?? /^"(.*?)" /.exec(message)?.[1] ?? '';
  const changed = base.with(change);
  const file = path ?? name.split(' > ').find((part) => changed.read(part));
  if (file === undefined) return placeInOutput(output, [...change.keys()]);
  const text = await changed.readText(file);
  if (text === undefined) return undefined;
  const line =
    (name === file ? undefined : lineOfTitle(name, text)) ??
    placeInOutput(output, [file])?.line ??
    hunksBetween((await base.readText(file)) ?? '', text)[0]?.new.start;
  const last = text.trimEnd().split('\n').length;
  return { path: file, line: line && Math.min(line, last) };
}

/** The findings, each with a file and a line in the patched tree where one can be told. */
export async function locatedFindings(
  workspace: Workspace,
  { findings, faults }: Pick<Judgement, 'findings' | 'faults'>,
): Promise<Finding[]> {
  const faultOf = new Map(faults.map((fault) => [describeFault(fault), fault]));
  const located: Finding[] = [];
  for (const finding of findings) {
    const fault = faultOf.get(finding.message);
    const place = finding.line ? undefined : await placeOf(workspace, finding, fault);
    located.push({ ...finding, ...place });
  }
  return located;
}
