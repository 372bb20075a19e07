import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { REPO_DEFAULTS } from '../../../src/workspace';
import { readArchive, readUpload } from '../../../src/workspace/sources/archive';
import { checkTree, type Entry, type Tree } from '../../../src/workspace/tree';
import { writeTarball } from '../../../src/workspace/write-tarball';
import { bundleOf, folderOf, gitRepoOf, rawTarOf, tarOf } from '../../repo/snapshot-kit';

const SETTINGS = { seed: 20, numRuns: 40 };
const LIMITS = { ...REPO_DEFAULTS, searchPath: process.env.PATH };

// A name holds up to 100 bytes in a header, and a longer one up to 512 in each further block.
const name = fc.constantFrom('a', '007', ' b ', '-c', 'a=b', 'é', '文'.repeat(70), 'x'.repeat(99));
const path = fc.oneof(
  fc.array(name, { minLength: 1, maxLength: 4 }).map((names) => `${names.join('/')}.f`),
  name.map((last) => `${'語'.repeat(70)}/`.repeat(3) + last),
);
const bytes = fc
  .tuple(fc.constantFrom(0, 1, 511, 512, 513, 1024), fc.constantFrom(0, 10, 255))
  .map(([size, value]) => Buffer.alloc(size, value));
const entry = fc.oneof(
  fc.record({ kind: fc.constantFrom('file', 'executable'), bytes }),
  path.map((target) => ({ kind: 'symlink', bytes: Buffer.from(target) })),
) as fc.Arbitrary<Entry>;
const tree = fc
  .array(fc.tuple(path, entry), { minLength: 1, maxLength: 5 })
  .map((it) => new Map(it));

const listed = (files: Tree) =>
  [...files].map(([path, { kind, bytes }]) => `${path} ${kind} ${bytes.toString('hex')}`).sort();

/** Any other error is a fault of the reader's. */
const unlessRefused = (reading: Promise<Tree>) =>
  reading.catch((error: Error) => void expect(error.name).toBe('PermanentError'));

test.each(['gnu', 'pax'])(
  "any files come back whole from the system's tar, as %s",
  async (format) => {
    const property = fc.asyncProperty(tree, async (given) => {
      const files = [...given].map(([path, { kind, bytes }]) => [
        `top/${path}`,
        { file: bytes, executable: { script: bytes }, symlink: { link: String(bytes) } }[kind],
      ]);
      const archive = tarOf(folderOf(Object.fromEntries(files)), `--format=${format}`, 'top');
      expect(listed(await readArchive(archive, LIMITS))).toEqual(listed(given));
    });
    await fc.assert(property, { ...SETTINGS, numRuns: 12 });
  },
);

test('an archive reads the same in pieces of any size, compressed or not', async () => {
  const size = fc.integer({ min: 100, max: 2000 });
  const property = fc.asyncProperty(tree, fc.boolean(), size, async (given, isPlain, size) => {
    const plain = gunzipSync(await writeTarball(given));
    const archive = isPlain ? plain : gzipSync(plain, { level: 0 });
    const starts = Array.from({ length: Math.ceil(archive.length / size) }, (_, at) => at * size);
    const read = async (start: string) => archive.subarray(Number(start), Number(start) + size);
    expect(listed(await readUpload(starts.map(String), read, LIMITS))).toEqual(listed(given));
  });
  await fc.assert(property, SETTINGS);
});

const damage = fc.tuple(fc.boolean(), fc.noBias(fc.nat()), fc.nat(7));

function damaged(archive: Buffer, [isCut, place, bit]: [boolean, number, number]) {
  const at = place % archive.length;
  return isCut
    ? archive.subarray(0, at)
    : Buffer.from(archive).fill(archive[at]! ^ (1 << bit), at, at + 1);
}

test('a tar.gz that is cut short or has a bit flipped is refused, or gives the same files', async () => {
  const property = fc.asyncProperty(tree, damage, async (given, how) => {
    const found = await unlessRefused(readArchive(damaged(await writeTarball(given), how), LIMITS));
    if (found) expect(listed(found)).toEqual(listed(given));
  });
  await fc.assert(property, { ...SETTINGS, numRuns: 60 });
});

test('so is a git bundle', async () => {
  const bundle = bundleOf(gitRepoOf({ 'a.js': 'a\n', 'src/b.js': 'b\n' }), 'HEAD');
  const whole = listed(await readArchive(bundle, LIMITS));
  const property = fc.asyncProperty(damage, async (how) => {
    const found = await unlessRefused(readArchive(damaged(bundle, how), LIMITS));
    if (found) expect(listed(found)).toEqual(whole);
  });
  await fc.assert(property, { ...SETTINGS, numRuns: 12 });
});

test('whatever its entries are called, none is taken that leaves the folder or passes a link', async () => {
  const step = fc.constantFrom('a', 'a', 'b', 'b', '..', '.', '', '.git', '.GIT', 'a\\..');
  const odd = fc.array(step, { minLength: 1, maxLength: 3 }).map((steps) => steps.join('/'));
  const type = fc.constantFrom('File', 'File', 'SymbolicLink', 'Link', 'Directory', 'FIFO');
  const entries = fc.array(fc.tuple(odd, type, odd), { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(entries, async (given) => {
    const archive = rawTarOf(
      ...given.map(([path, type, linkpath]) => ({
        path,
        type,
        ...(/Link/.test(type) && { linkpath }),
      })),
    );
    const reading = readArchive(archive, LIMITS).then((it) => (checkTree(it, LIMITS), it));
    const paths = [...((await unlessRefused(reading))?.keys() ?? [])];
    for (const path of paths) {
      expect(path).toMatch(/^[ab](?:\/[ab])*$/);
      expect(paths.filter((other) => other.startsWith(`${path}/`))).toEqual([]);
    }
  });
  await fc.assert(property, { ...SETTINGS, numRuns: 150 });
});
