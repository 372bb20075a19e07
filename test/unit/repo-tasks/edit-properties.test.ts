import fc from 'fast-check';
import { applyFileEdits } from '../../../src/model/repo/apply-edits';
import { readEdits, type FileEdit } from '../../../src/model/repo/read-edits';
import { secrets } from '../../../src/secrets';
import { repoOf } from '../../../src/workspace';

const SETTINGS = { seed: 20, numRuns: 300 };
const FENCE = '`````';
const AWKWARD = ['```', '```js', '~~~', '=======', '', '  x', '\tx', 'a.js', 'DELETE a.js', 'é😀'];

const asText = (lines: string[]) => lines.map((line) => `${line}\n`).join('');
const read = (reply: string) => readEdits(reply, () => false);

describe('a reply', () => {
  const text = fc
    .array(fc.constantFrom(...AWKWARD), { maxLength: 5 })
    .map((lines) => asText(['first', ...lines, 'last']));
  const edits = fc
    .array(
      fc.oneof(
        fc.record({ whole: text }),
        fc.record({ replacement: fc.record({ search: text, replace: text }) }),
        fc.constant({ deleted: true as const }),
      ),
      { minLength: 1, maxLength: 4 },
    )
    .map((all) => all.map((edit, at): FileEdit => ({ ...edit, path: `src/f${at}.js` })));

  function said(edit: FileEdit): string {
    if ('deleted' in edit) return `DELETE ${edit.path}\n`;
    const body =
      'whole' in edit
        ? edit.whole
        : `<<<<<<< SEARCH\n${edit.replacement.search}======= WITH\n${edit.replacement.replace}>>>>>>> REPLACE\n`;
    return `${edit.path}\n${FENCE}js\n${body}${FENCE}\n`;
  }

  test('reads the same with CRLF and a BOM, after reasoning, between talk and in a list', () => {
    const dressings = [
      (parts: string[]) => `\ufeff${parts.join('').replaceAll('\n', '\r\n')}`,
      (parts: string[]) => `<think>\nold.js\n\`\`\`\nno\n\`\`\`\n</think>\n${parts.join('')}`,
      (parts: string[]) => `Here it is.\n\n${parts.join('\nAnd next:\n\n')}\nThat is all.`,
      (parts: string[]) => parts.join('').replace(/^(?=.)/gm, '   '),
    ];
    const property = fc.property(edits, fc.constantFrom(...dressings), (given, dress) => {
      const { edits, problem } = read(dress(given.map(said)));
      expect([problem, edits]).toEqual([undefined, given]);
    });
    fc.assert(property, SETTINGS);
  });

  test('that ends early gives no part of a file or of a block', () => {
    const property = fc.property(edits, fc.nat(), (given, cut) => {
      const lines = given.map(said).join('').split('\n');
      const { edits, problem } = read(lines.slice(0, cut % lines.length).join('\n'));
      if (!problem) expect(edits).toEqual(given.slice(0, edits.length));
    });
    fc.assert(property, SETTINGS);
  });

  test('of any lines at all is refused, or gives only text that it holds', () => {
    const marks = ['<<<<<<< SEARCH', '>>>>>>> REPLACE', '<think>', '</think>', 'NEED: a.js', FENCE];
    const line = fc.oneof(
      { arbitrary: fc.constantFrom(...AWKWARD, ...marks, '```', 'a.js'), weight: 9 },
      { arbitrary: fc.string({ unit: 'grapheme' }), weight: 1 },
    );
    const property = fc.property(fc.array(line, { maxLength: 12, size: 'max' }), (lines) => {
      const { edits, problem } = read(asText(lines));
      expect(problem ?? edits[0]).toBeDefined();
      for (const edit of problem ? [] : edits) {
        if ('whole' in edit) expect(asText(lines)).toContain(edit.whole.trimEnd());
      }
    });
    fc.assert(property, { ...SETTINGS, numRuns: 2000 });
  });
});

describe('a SEARCH block', () => {
  async function apply(text: string, ...blocks: [search: string, replace: string][]) {
    const repo = await repoOf({ 'a.txt': text });
    const files = { repo, secrets: await secrets.of(repo), start: {}, request: '' };
    const edits = blocks.map(([search, replace]) => ({
      path: 'a.txt',
      replacement: { search, replace },
    }));
    const { changes, problem } = await applyFileEdits({ ...files, seenWhole: new Set() }, edits);
    return { problem, changes, result: changes['a.txt'] ?? text };
  }
  const linesOf = (words: string[], minLength: number, maxLength: number) =>
    fc.array(fc.constantFrom(...words), { minLength, maxLength });
  const fresh = linesOf(['new', '  new', '', '$&', '$1'], 0, 3);

  test('replaces whole lines at their one place, and is refused if they stand twice', async () => {
    const words = ['a', 'b', '  a', ''];
    const property = fc.asyncProperty(
      ...([linesOf(words, 0, 4), linesOf(words, 1, 3), linesOf(words, 0, 4), fresh] as const),
      async (above, old, below, lines) => {
        fc.pre(old.join('').trim() !== '');
        const all = [...above, ...old, ...below];
        const places = all.filter((_, at) => old.every((line, i) => all[at + i] === line));
        const { problem, result } = await apply(asText(all), [asText(old), asText(lines)]);
        if (places.length > 1) expect(problem).toContain('more than once');
        else expect([problem, result]).toEqual([undefined, asText([...above, ...lines, ...below])]);
      },
    );
    await fc.assert(property, SETTINGS);
  });

  test('replaces part of a line only where it stands once, even overlapping', async () => {
    const words = ['a', 'a', 'b'];
    const property = fc.asyncProperty(
      linesOf(words, 2, 6),
      linesOf(words, 1, 3),
      async (all, old) => {
        const places = [...all.keys()].filter((at) => old.every((word, i) => all[at + i] === word));
        const { problem, result } = await apply(`f(${all.join()})\n`, [`${old.join()}\n`, '$&\n']);
        if (places.length !== 1) return expect(problem).toBeDefined();
        expect(result).toBe(`f(${all.toSpliced(places[0]!, old.length, '$&').join()})\n`);
      },
    );
    await fc.assert(property, SETTINGS);
  });

  test('keeps the last line end, whatever blank lines it has around its text', async () => {
    const blank = linesOf([''], 0, 2);
    const property = fc.asyncProperty(blank, blank, blank, async (before, after, end) => {
      const search = asText([...before, 'old', ...after]);
      const { result } = await apply(asText(['kept', 'old', ...end]), [search, 'new\n']);
      expect(result).toMatch(/^kept\nnew\n+$/);
    });
    await fc.assert(property, { ...SETTINGS, numRuns: 50 });
  });

  test('that is not found undoes those around it', async () => {
    const order = fc.shuffledSubarray(['a', 'b', 'absent'], { minLength: 3 });
    const property = fc.asyncProperty(order, fresh, async (sought, lines) => {
      const blocks = sought.map((line): [string, string] => [`${line}\n`, asText(lines)]);
      const { problem, changes } = await apply('a\nb\n', ...blocks);
      expect([problem, changes]).toEqual([expect.stringContaining('"absent"'), {}]);
    });
    await fc.assert(property, { ...SETTINGS, numRuns: 30 });
  });
});
