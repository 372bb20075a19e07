import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import MarkdownIt from 'markdown-it';

export const ROOT = resolve(__dirname, '../../..');

const markdownIn = (folder: string, recursive: boolean) =>
  readdirSync(join(ROOT, folder), { recursive, encoding: 'utf8' })
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name))
    .sort();

/** Every page of the manual, by its path from the root. */
export const PAGES = [...markdownIn('.', false), ...markdownIn('docs', true)];

export const textOf = (page: string) => readFileSync(join(ROOT, page), 'utf8');

export const tokensOf = (page: string) => new MarkdownIt().parse(textOf(page), {});

export const inlineTokensOf = (page: string) =>
  tokensOf(page).flatMap(({ children }) => children ?? []);

/** The code spans in a piece of Markdown. */
export const codeIn = (markdown = '') => [...markdown.matchAll(/`([^`]+)`/g)].map(([, it]) => it);

/** Each `sh` block, with the output shown in a `text` block right after it. */
export function shellBlocksOf(page: string) {
  return tokensOf(page).flatMap(({ info, content }, at, all) => {
    const shown = all[at + 1]?.info === 'text' ? all[at + 1].content : undefined;
    return info === 'sh' ? [{ page, script: content, shown }] : [];
  });
}

/** The cells of each row of the tables whose first heading is `heading`. */
export function rowsUnder(page: string, heading: string) {
  const rows: string[][] = [];
  let [inside, cells] = [false, [] as string[]];
  for (const { type, content } of tokensOf(page)) {
    if (type === 'tr_open') cells = [];
    if (type === 'inline') cells.push(content);
    if (type === 'thead_close') inside = cells[0] === heading;
    if (type === 'tr_close' && inside) rows.push([...cells]);
    if (type === 'table_close') inside = false;
  }
  if (rows.length === 0) throw new Error(`${page} has no table of ${heading}.`);
  return rows;
}

export const namesUnder = (page: string, heading: string, column = 0) =>
  rowsUnder(page, heading).flatMap((cells) => codeIn(cells[column]));
