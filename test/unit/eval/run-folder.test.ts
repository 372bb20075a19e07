import { appendFileSync } from 'node:fs';
import { RunFolder } from '../../../bench/eval/run-folder';
import { RESULT, scratch } from './fixtures';

const { path } = scratch();

function using<T>(dir: string, work: (folder: RunFolder) => T): T {
  const folder = new RunFolder(dir);
  try {
    return work(folder);
  } finally {
    folder.close();
  }
}

test('half a line left by a kill spoils neither the earlier results nor the next', () => {
  const dir = path();
  using(dir, (folder) => {
    folder.add(RESULT);
    appendFileSync(folder.resultsFile, '{"task":"2","ar');
  });
  using(dir, (folder) => folder.add({ ...RESULT, task: '2' }));
  expect(using(dir, ({ results }) => results.map(({ task }) => task))).toEqual(['1', '2']);
});

test('results of another model are never mixed in, though a run that measured nothing may change', () => {
  using(path(), (folder) => {
    folder.requireSame({ model: 'mistyped' });
    folder.requireSame({ model: 'a' });
    folder.add(RESULT);
    folder.requireSame({ model: 'a' });
    expect(() => folder.requireSame({ model: 'b' })).toThrow(/The model changed/);
  });
});

test('a second run on the same folder is refused', () => {
  const dir = path();
  using(dir, () => expect(() => new RunFolder(dir)).toThrow(/Another run is using/));
});
