import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inlineTokensOf, PAGES, ROOT, textOf, tokensOf } from './pages';

/** As GitHub makes them from headings. */
const anchorsOf = (page: string) =>
  tokensOf(page)
    .filter((_, at, all) => all[at - 1]?.type === 'heading_open')
    .map(({ content }) =>
      content
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );

const links = PAGES.flatMap((page) =>
  inlineTokensOf(page)
    .flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? [])
    .filter((href) => !/^\w+:/.test(href))
    .map((href) => {
      const [path, anchor] = href.split('#');
      return { page, href, anchor, target: path ? join(dirname(page), path) : page };
    }),
);

test('no link leads to a missing file or heading', () => {
  const broken = links.filter(
    ({ target, anchor }) =>
      !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken.map(({ page, href }) => `${page}: ${href}`)).toEqual([]);
});

test('no page is missing from the README', () => {
  const listed = links.filter(({ page }) => page === 'README.md').map(({ target }) => target);
  const pages = PAGES.filter((page) => page.startsWith('docs/'));
  expect(pages.filter((page) => !listed.includes(page))).toEqual([]);
});

test('no comment or message names a missing page', () => {
  const sources = ['src', 'workflows', 'activities', 'examples', 'scripts'].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' })
      .filter((name) => /\.(?:ts|m?js|py)$/.test(name))
      .map((name) => join(folder, name)),
  );
  const named = [
    ...sources,
    '.env.example',
    'action.yml',
    'docker-compose.yml',
    'Dockerfile',
  ].flatMap((file) => textOf(file).match(/\bdocs\/[\w/-]+\.md/g) ?? []);
  expect(named).toContain('docs/reference/configuration.md');
  expect(named.filter((page) => !PAGES.includes(page))).toEqual([]);
});
