import { isUtf8 } from 'node:buffer';
import fc from 'fast-check';
import type { TextEdits } from '../../src/domain/ports/repo';
import { writeTarball } from '../../src/workspace/write-tarball';
import {
  contentsOf,
  folderOf,
  git,
  permanent,
  snapshotKit,
  tarOf,
  type Files,
} from './snapshot-kit';

const kit = snapshotKit();
const utf16le = (text: string) => Buffer.from(text, 'utf16le');
const latin1 = (text: string) => Buffer.from(text, 'latin1');
const numbered = (count: number, ending = '\n') =>
  Array.from({ length: count }, (_, n) => `line ${n}${ending}`).join('');

/** Holds the patch to real git, forwards and back, and gives it with the files that it makes. */
async function change(files: Files, changes: TextEdits) {
  const folder = folderOf(files);
  const before = contentsOf(folder);
  const repo = await kit.open(tarOf(folder, '--transform=s,^\\.,app,S', '.'));
  const made = await repo.changeOf(changes);
  const patch = Buffer.from(await repo.diff(made));
  expect([...(await repo.readPatch(patch))]).toEqual([...made]);
  const checkout = folderOf();
  await repo.checkOut(checkout, made);
  const after = contentsOf(checkout);
  expect(isUtf8(patch) && !patch.includes(0)).toBe(true);
  if (patch.length === 0) expect(after).toEqual(before);
  else {
    git(folder, ['apply', '--check'], patch);
    git(folder, ['apply'], patch);
    expect(contentsOf(folder)).toEqual(after);
    git(folder, ['apply', '-R'], patch);
    // Git does not give a deleted script its mode back.
    const bytesOnly = (found: object) => JSON.stringify(found).replaceAll('(script) ', '');
    expect(bytesOnly(contentsOf(folder))).toEqual(bytesOnly(before));
  }
  return { repo, patch: patch.toString(), after };
}

test.each<[string, string | Buffer, string, string | Buffer]>([
  ['CRLF', 'a\r\nb\r\n', 'a\nx\nb\n', 'a\r\nx\r\nb\r\n'],
  ['mixed line ends', 'a\r\nb\nc\r\nd\n', 'a\nB\nc\nx\nd\n', 'a\r\nB\nc\r\nx\r\nd\n'],
  ['a doubled CR', 'a\r\r\nb\n', 'a\nB\n', 'a\r\r\nB\n'],
  ['LF, given CRLF', 'a\nb\n', 'a\r\nB\r\n', 'a\nB\n'],
  ['a BOM', '\ufeffa\nb\n', 'A\nb\n', '\ufeffA\nb\n'],
  ['a BOM, given one', '\ufeffa\n', '\ufeffA\n', '\ufeffA\n'],
  ['no final newline', 'a\r\nb', 'A\nb\n', 'A\r\nb'],
  ['no final newline, added to', 'a\r\nb', 'a\nb\nc\n', 'a\r\nb\r\nc'],
  ['a final newline', 'a\nb\n', 'A\nb', 'A\nb\n'],
  ['a final newline that is the whole change', 'a\r\nb', 'a\nb\n', 'a\r\nb\r\n'],
  ['Latin-1', latin1('café\nb\n'), 'café\nü\n', latin1('café\nü\n')],
  ['UTF-16', utf16le('\ufeffé\r\nb\r\n'), 'é\n😀\n', utf16le('\ufeffé\r\n😀\r\n')],
  [
    'big-endian UTF-16',
    utf16le('\ufeffa\nb\n').swap16(),
    'a\nB\n',
    utf16le('\ufeffa\nB\n').swap16(),
  ],
])('a change keeps to %s', async (_, before, text, expected) => {
  const { after } = await change({ f: before }, { f: text });
  expect(after.f).toBe(Buffer.from(expected).toString('latin1'));
});

test('one line of a large file makes a small patch in every encoding', async () => {
  const text = `é\n${numbered(20_000)}`;
  const edited = text.replace('line 7000\n', 'ü\n');
  const files = {
    crlf: text.replaceAll('\n', '\r\n'),
    utf16: utf16le(`\ufeff${text}`),
    latin: latin1(text),
  };
  const { patch } = await change(files, { crlf: edited, utf16: edited, latin: edited });
  expect(patch.length).toBeLessThan(1200);
});

test('a Latin-1 file gets a readable patch where the lines in it are ASCII', async () => {
  const text = `é\n${numbered(20)}`;
  const { patch } = await change({ f: latin1(text) }, { f: text.replace('line 15', 'changed') });
  expect(patch).toContain('-line 15\n+changed\n');
});

test('a character that Latin-1 lacks is refused, not garbled', async () => {
  await expect(change({ f: latin1('é\n') }, { f: 'é €\n' })).rejects.toEqual(permanent(/no "€"/));
});

test('a file too large to compare is refused', async () => {
  const files = { long: '\n'.repeat(200_001), wide: Buffer.alloc(2 ** 24 + 1) };
  const repo = await kit.open(tarOf(folderOf(files), '.'));
  await expect(repo.changeOf({ long: 'x' })).rejects.toEqual(permanent(/over 200000 lines/));
  await expect(repo.changeOf({ wide: 'x' })).rejects.toEqual(permanent(/over 16 MiB/));
});

test('a file turned upside down is still patched rightly', async () => {
  const text = numbered(6000);
  const reversed = `${text.trimEnd().split('\n').reverse().join('\n')}\n`;
  expect((await change({ f: text }, { f: reversed })).after.f).toBe(reversed);
});

test('binary files and links can be deleted, and what changes nothing is left out', async () => {
  const files = { same: 'a\r\n', image: Buffer.from([0, 1, 2, 255]), link: { link: 'same' } };
  const { patch, after } = await change(files, {
    same: 'a\n',
    image: null,
    link: null,
    absent: null,
  });
  expect(after).toEqual({ same: 'a\r\n' });
  expect(patch.match(/^diff .*/gm)).toEqual([
    'diff --git a/image b/image',
    'diff --git a/link b/link',
  ]);
});

test('a new file ends its lines as its neighbours of that type do', async () => {
  const files = { 'win/a.js': 'a\r\n', 'unix/a.js': 'a\n', 'unix/b.js': 'b\n' };
  const { after } = await change(files, { 'win/n.js': 'n\n', 'win/n.sh': 'n\n', 'n.js': 'n\n' });
  expect(after).toMatchObject({ 'win/n.js': 'n\r\n', 'win/n.sh': 'n\n', 'n.js': 'n\n' });
});

describe('for any files and edits', () => {
  const body = fc.constantFrom(
    '',
    ' ',
    'a',
    'b',
    'c',
    '}',
    '\tx ',
    'é',
    '-- a/f',
    '++ b/f',
    '@@ -1 +1 @@',
    '\\ No newline at end of file',
    'lone\rreturn',
    'diff --git a/x b/x',
  );
  const encoders = [
    (text: string) => Buffer.from(text),
    (text: string) => Buffer.from(`\ufeff${text}`),
    (text: string) => utf16le(`\ufeff${text}`),
    (text: string) => utf16le(`\ufeff${text}`).swap16(),
    latin1,
  ];
  const name = fc
    .array(
      fc.constantFrom(
        'a',
        ' ',
        '"',
        '\\',
        '\t',
        '\n',
        'é',
        '😀',
        '-',
        '*',
        "'",
        ' b/c',
        'x'.repeat(40),
      ),
      { minLength: 1, maxLength: 4 },
    )
    .map((pieces) => pieces.join(''));
  const file = fc.record({
    name,
    lines: fc.array(fc.tuple(body, fc.constantFrom('\n', '\r\n')), { maxLength: 40, size: 'max' }),
    tail: body,
    encode: fc.constantFrom(...encoders),
    isScript: fc.boolean(),
    fate: fc.constantFrom('edit', 'edit', 'edit', 'keep', 'delete', 'create'),
    splices: fc.array(fc.tuple(fc.nat(40), fc.nat(3), fc.array(body, { maxLength: 3 })), {
      maxLength: 4,
    }),
  });

  test('git turns the base into the checkout, which reads as the wanted text', async () => {
    const property = fc.asyncProperty(
      fc.array(file, { minLength: 1, maxLength: 12 }),
      async (cases) => {
        const files: Files = { anchor: '' };
        const changes: TextEdits = {};
        const texts: Record<string, string> = {};
        cases.forEach(({ name, lines, tail, encode, isScript, fate, splices }, index) => {
          const path = `${index}_${name}`;
          const bytes = encode(lines.flat().join('') + tail);
          const bodies = [...lines.map(([text]) => text), tail];
          if (fate !== 'create') {
            files[path] = isScript ? { script: bytes } : bytes;
            texts[path] = bodies.join('\n');
          }
          if (fate !== 'keep')
            for (const [at, count, added] of splices) bodies.splice(at, count, ...added);
          changes[path] = fate === 'delete' ? null : bodies.join('\n');
        });
        const { repo, after } = await change(files, changes);
        const tree = new Map(
          Object.keys(after).map((path) => [
            path,
            { kind: 'file' as const, bytes: latin1(after[path]!.replace(/^\(script\) /, '')) },
          ]),
        );
        const changed = await kit.open(await writeTarball(tree));
        for (const [path, wanted] of Object.entries(changes)) {
          expect(await repo.readText(path)).toBe(texts[path]);
          if (wanted === texts[path])
            expect(after[path]).toBe(contentsOf(folderOf({ f: files[path] ?? '' })).f);
          const got = (await changed.readText(path)) ?? null;
          expect([got, `${got}\n`, got?.replace(/\n$/, '')]).toContain(wanted);
        }
      },
    );
    await fc.assert(property, { seed: 7, numRuns: 20 });
  });
});
