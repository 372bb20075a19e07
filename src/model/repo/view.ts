import type { TextEdits } from '../../domain/ports/repo';
import type { Scene } from '../../domain/ports/repo-author';
import { isCredentialFile } from '../../domain/repo/credential-files';
import { folderOf, nameOf, overlay } from '../../domain/repo/paths';
import { linkTarget, textFilesOf } from '../../domain/repo/scan';
import { clip, mentions } from '../../domain/repo/source-text';
import { paragraphs } from '../prompts/background';
import { excerptsOf, shownFile } from './excerpts';

/** The part of a repository that fits in a prompt. */
export interface View {
  text: string;
  seenWhole: Set<string>;
}

interface Wish {
  path: string;
  /** The most of the room that it may take. */
  share: number;
  lines?: number[];
  note?: string;
  /** Worth showing in part, if it does not fit whole. */
  matters: boolean;
}

const MAP_SHARE = 0.12;
const LEAST_EXCERPT = 400;
const MOST_HITS = 12;
const MOST_LISTED = 60;
const LEADING_SOURCES = 3;

function withinRoom(lines: string[], room: number): string[] {
  let left = room;
  return lines.filter((line) => (left -= line.length + 1) >= 0);
}

function mapOf({ repo, survey }: Scene, room: number): string {
  const entries = survey.map.map(({ path, symbols }) =>
    symbols.length > 0 ? `${path}: ${symbols.join(', ')}` : path,
  );
  const listed = withinRoom(entries, room * 0.8).sort();
  const total = repo.files.length;
  if (listed.length === total) return `The repository's files:\n${listed.join('\n')}`;
  const sizes = new Map<string, number>();
  for (const { path } of repo.files) {
    const folder = folderOf(path).split('/', 2).join('/') || '.';
    sizes.set(folder, (sizes.get(folder) ?? 0) + 1);
  }
  const folders = [...sizes].sort((a, b) => b[1] - a[1]).map(([name, n]) => `${name}/ (${n})`);
  return `The repository has ${total} files, in ${withinRoom(folders, room * 0.2).join(' ')}. The most relevant:\n${listed.join('\n')}`;
}

/** A want is a path, a path with a line, a folder, or else text to search for. */
async function lookUp(
  { repo, plan }: Scene,
  want: string,
): Promise<{ wishes: Wish[]; said?: string }> {
  const [, name = want, line] = /^(?:\.\/)?(.*?)(?::(\d+)(?:-\d+)?)?\/?$/.exec(want) ?? [];
  const paths = repo.files.map(({ path }) => path);
  const named =
    paths.find((it) => it === name) ??
    paths.find((it) => it === `${plan?.directory}/${name}`) ??
    paths.find((it) => it.endsWith(`/${name}`));
  if (named) {
    const path = linkTarget(repo, named);
    if (path === undefined || (await repo.readText(path)) === undefined) {
      return { wishes: [], said: `${named} cannot be shown.` };
    }
    return { wishes: [{ path, share: 0.5, lines: line ? [+line] : [], matters: true }] };
  }
  if (/^\.|\//.test(name) && isCredentialFile(name)) {
    return { wishes: [], said: `${name} cannot be shown: no file of credentials is.` };
  }
  const inside = paths.filter((it) => it.startsWith(`${name}/`));
  if (inside.length > 0) {
    return { wishes: [], said: `${name}/ holds: ${inside.slice(0, MOST_LISTED).join(' ')}` };
  }
  const hits: { path: string; line: number }[] = [];
  for await (const file of textFilesOf(repo)) {
    const at = file.text.indexOf(want);
    if (at >= 0) hits.push({ path: file.path, line: file.text.slice(0, at).split('\n').length });
    if (hits.length === MOST_HITS) break;
  }
  const places = hits.map((hit) => `${hit.path}:${hit.line}`).join(' ');
  return {
    wishes: hits
      .slice(0, 2)
      .map((hit) => ({ ...hit, share: 0.2, lines: [hit.line], matters: true })),
    said: `"${want}" is ${places ? `in ${places}` : 'no file, and in no file'}.`,
  };
}

/**
 * Fills `room` characters: with the changed files, what the model asked for, what the survey found
 * and what `hints` name. Every file is shown as `changes` leave it.
 */
export async function repoViewOf(
  scene: Scene,
  changes: TextEdits,
  hints: string,
  room: number,
): Promise<View> {
  const { repo, survey } = scene;
  const answers = await Promise.all(scene.asked.toReversed().map((want) => lookUp(scene, want)));
  const wish = (share: number, note?: string) => (path: string | undefined) =>
    path === undefined ? [] : { path, share, note, matters: true };
  const hinted = repo.files
    .map(({ path }) => path)
    .filter((path) => nameOf(path).includes('.') && mentions(hints, path));
  const wishes: Wish[] = [
    ...answers.flatMap((answer) => answer.wishes),
    ...Object.keys(changes).flatMap(wish(0.3)),
    ...survey.sources.slice(0, 1).flatMap(wish(0.45)),
    ...[survey.neighbour].flatMap(wish(0.2, 'An existing test, whose style new tests follow:')),
    ...[survey.conventions].flatMap(wish(0.08, "The repository's conventions:")),
    ...hinted.flatMap(wish(0.25)),
    ...survey.sources.slice(1, LEADING_SOURCES).flatMap(wish(0.2)),
    ...survey.sources.map((path) => ({ path, share: 0.1, matters: false })),
  ];

  const said = clip(answers.flatMap((answer) => answer.said ?? []).join('\n'), room * 0.1);
  const map = mapOf(scene, room * MAP_SHARE);
  const files = new Map<string, string>();
  const seenWhole = new Set<string>();
  let left = room - map.length - said.length;
  for (const { path, share, lines, note, matters } of wishes) {
    if (files.has(path)) continue;
    const text = await overlay(repo, changes).readText(path);
    if (text === undefined) continue;
    const most = Math.min(left, room * share);
    const whole = shownFile(path, text);
    if (whole.length <= most) seenWhole.add(path);
    else if (!matters || most < LEAST_EXCERPT) continue;
    const shown = seenWhole.has(path) ? whole : excerptsOf(path, text, most, survey.terms, lines);
    files.set(path, paragraphs(note, shown));
    left -= shown.length + (note?.length ?? 0) + 4;
  }
  return { text: paragraphs(map, ...files.values(), said), seenWhole };
}
