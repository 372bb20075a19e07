import { snapshotKit } from '../../repo/snapshot-kit';

const fileOf = (number: number) => ({
  kind: 'file' as const,
  bytes: Buffer.alloc(number === 0 ? 500_000 : 2000, `${number} `),
});

test('a change that grows by a file a turn stores only what is new, and comes back whole', async () => {
  const { snapshots, blobs } = snapshotKit();
  const put = jest.spyOn(blobs, 'put');
  const change = new Map<string, ReturnType<typeof fileOf> | null>([['gone', null]]);
  let hash: string | undefined;
  for (let turn = 0; turn < 120; turn++) {
    put.mockClear();
    hash = await snapshots.putChange('ada', change.set(`f${turn}`, fileOf(turn)), hash);
    const written = put.mock.calls.reduce((sum, [, blob]) => sum + blob.length, 0);
    if (turn > 0) expect(written).toBeLessThan(12_000);
  }

  const sorted = [...change].sort(([a], [b]) => (a < b ? -1 : 1));
  const opened = [...(await snapshots.openChange('ada', hash!))];
  expect(opened.map(([path]) => path)).toEqual(sorted.map(([path]) => path));
  const differing = opened.filter(
    ([path, file]) => `${file?.bytes}` !== `${change.get(path)?.bytes}`,
  );
  expect(differing).toEqual([]);

  // A retry keeps each piece for itself, so that retention may remove the attempt before it.
  const piecesOf = async (store: () => Promise<unknown>) => {
    put.mockClear();
    await store();
    return (await Promise.all(put.mock.results.map(({ value }) => value))).sort();
  };
  const pieces = await piecesOf(() => snapshots.putChange('ada', new Map(sorted)));
  expect(pieces).toContain(hash);
  expect(await piecesOf(() => snapshots.storeAgain('ada', hash!))).toEqual(pieces);
});

test('the pieces of a large change are written neither one by one nor all at once', async () => {
  const { snapshots, blobs } = snapshotKit();
  let [open, most] = [0, 0];
  jest.spyOn(blobs, 'put').mockImplementation(async () => {
    most = Math.max(most, ++open);
    await new Promise(setImmediate);
    open--;
    return '';
  });
  const files = Array.from({ length: 300 }, (_, at) => [`f${at}`, fileOf(at)] as const);
  await snapshots.putChange('ada', new Map(files));
  expect([most, open]).toEqual([32, 0]);
});
