import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PRELOAD = require.resolve('#dist/src/app/compile-cache.js');

let folder: string;
let compiled: string;
beforeEach(() => {
  folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'sparc-compiled-')));
  compiled = join(folder, 'cache', `compiled-${process.getuid!()}`);
});
afterEach(() => fs.rmSync(folder, { recursive: true, force: true }));

function save(name: string, text: string) {
  fs.writeFileSync(join(folder, name), text);
  fs.utimesSync(join(folder, name), 1, 1);
}

/** What `entry.js` prints when it is loaded with the cache on. */
function run() {
  save('main.js', `require(process.argv[2]).useCompileCache('cache'); require('./entry.js');`);
  const args = ['--require', PRELOAD, 'main.js', PRELOAD];
  const { stdout, stderr } = spawnSync(process.execPath, args, { cwd: folder, encoding: 'utf8' });
  return (stdout + stderr).trim();
}

const cacheFiles = (root = compiled) =>
  fs
    .readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

test('a cache is reused, but never for a changed file of the same size and date, nor when damaged', () => {
  save('entry.js', `console.log('one');`);
  expect(run()).toBe('one');
  const versions = () => cacheFiles().map((file) => fs.statSync(file).ino);
  const written = versions();
  expect(written).not.toEqual([]);
  expect(run()).toBe('one');
  expect(versions()).toEqual(written);

  save('entry.js', `console.log('two');`);
  expect(run()).toBe('two');
  for (const file of cacheFiles()) {
    fs.writeFileSync(file, fs.readFileSync(file, 'latin1').replaceAll('two', 'bad'), 'latin1');
  }
  expect(run()).toBe('two');
});

test('import(), ES modules, a hashbang and line numbers work from the cache as without it', () => {
  save('module.mjs', `export const word = 'imported';`);
  save('importer.js', `module.exports = import('./module.mjs');`);
  save('script.js', `#!/usr/bin/env node\nexports.word = 'script';`);
  save(
    'entry.js',
    `const place = /entry\\.js:\\d+:\\d+/.exec(new Error().stack)[0];
    require('./importer').then(({ word }) => console.log(word, require('./script').word, place));`,
  );
  expect([run(), run()]).toEqual(Array(2).fill('imported script entry.js:1:40'));
});

test('a thread uses the cache too, also one that is started from text', () => {
  save('thread.js', `console.log('thread');`);
  save(
    'entry.js',
    `new (require('worker_threads').Worker)("require('./thread')", { eval: true });`,
  );
  expect(run()).toBe('thread');
  expect(cacheFiles().length).toBeGreaterThan(1);
});

test.each([
  ['others can write', () => fs.chmodSync(compiled, 0o777)],
  ['others can replace', () => fs.chmodSync(join(folder, 'cache'), 0o777)],
  ['a group can replace', () => fs.chmodSync(join(folder, 'cache'), 0o770)],
  [
    'is a link',
    () => {
      fs.renameSync(compiled, join(folder, 'cache', 'elsewhere'));
      fs.symlinkSync('elsewhere', compiled);
    },
  ],
])('a folder that %s is not used', (_, spoil) => {
  fs.mkdirSync(compiled, { recursive: true, mode: 0o700 });
  spoil();
  save('entry.js', `console.log('ran');`);
  expect(run()).toBe('ran');
  expect(cacheFiles(join(folder, 'cache'))).toEqual([]);
});
