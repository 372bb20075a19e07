import { GitRepository } from '../../bench/repo/git-repository';
import type { Script } from '../support/scripted-model';

export const PAGES = `export function paginate(rows, size) {
  const pages = [];
  for (let at = 0; at < rows.length - 1; at += size) pages.push(rows.slice(at, at + size));
  return pages;
}
`;
export const FIXED_PAGES = PAGES.replace('rows.length - 1', 'rows.length');

export const testFile = (
  body: string,
  names = 'paginate',
) => `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ${names} } from '../src/pages.js';

${body}`;

export const checking = (name: string, call: string, expected: string) =>
  `test('${name}', () => {\n  assert.deepEqual(${call}, ${expected});\n});\n`;

export const OLD_TESTS = testFile(checking('splits evenly', 'paginate([1, 2], 2)', '[[1, 2]]'));
export const LAST_ROW = checking('keeps the last row', 'paginate([1, 2, 3], 2)', '[[1, 2], [3]]');

export const PAGES_FILES = {
  'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }\n',
  'src/pages.js': PAGES,
  'test/pages.test.js': OLD_TESTS,
};

export const PAGES_REQUEST = 'Pagination drops the last row when it is alone on its page.';

export const fileReply = (path: string, text: string) => `${path}\n\`\`\`\n${text}\`\`\`\n`;

export const PAGES_SCRIPT: Script = {
  specification: '1. Every row is on a page.\n',
  architecture: 'Change src/pages.js.',
  red: fileReply('test/last-row.test.js', testFile(LAST_ROW)),
  green: fileReply('src/pages.js', FIXED_PAGES),
  completion: 'Keep the last row\n\nThe loop ended one row early.',
};

/** The file part for a repository with these files. */
export function bundled(files: Record<string, string | Uint8Array> = PAGES_FILES) {
  const repository = new GitRepository(files);
  try {
    return { 'repository.bundle': repository.bundle() };
  } finally {
    repository.remove();
  }
}
