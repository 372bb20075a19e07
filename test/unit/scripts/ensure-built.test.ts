import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const BUILD = `
const fs = require('fs');
const note = (text) => fs.appendFileSync('steps', text + '\\n');
require('tool');
note('build');
console.log('noise from the build');
if (fs.existsSync('fail')) process.exit(1);
(function finish() {
  if (fs.existsSync('hold')) return setTimeout(finish, 20);
  fs.copyFileSync('src/main.ts', 'dist/main.js');
  note('built');
})();`;

let folder: string;
let root: string;
let copies = 0;

function write(name: string, content: string | object) {
  mkdirSync(dirname(join(root, name)), { recursive: true });
  writeFileSync(join(root, name), typeof content === 'string' ? content : JSON.stringify(content));
}

const remove = (name: string) => rmSync(join(root, name), { recursive: true });
const npm = (...args: string[]) =>
  execFileSync('npm', [...args, '--offline', '--no-audit'], { cwd: root, stdio: 'pipe' });

function steps() {
  const file = join(root, 'steps');
  return existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : [];
}

function start(env = {}) {
  const child = spawn(process.execPath, [join(root, 'scripts/ensure-built.js')], {
    env: { ...process.env, npm_config_offline: 'true', ...env },
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.on('data', (chunk) => (output.stdout += chunk));
  child.stderr.on('data', (chunk) => (output.stderr += chunk));
  const done = once(child, 'close').then(([code]) => ({ code, ...output }));
  return { child, output, done };
}

beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), 'ensure built '));
  root = join(folder, 'template');
  write('tool/package.json', { name: 'tool', version: '1.0.0' });
  write('tool/index.js', '');
  write('build.js', BUILD);
  write('src/main.ts', 'first');
  write('package.json', {
    engines: { node: '>=20.19' },
    scripts: { build: 'node build.js' },
    devDependencies: { tool: 'file:tool' },
  });
  npm('install', '--package-lock-only');
  cpSync(
    join(__dirname, '../../../scripts/ensure-built.js'),
    join(root, 'scripts/ensure-built.js'),
  );
});

beforeEach(() => {
  root = join(folder, `clone-${copies++}`);
  cpSync(join(folder, 'template'), root, { recursive: true });
});

afterAll(() => rmSync(folder, { recursive: true, force: true }));

test('a fresh clone is installed and built once, off standard output, and again only when stale', async () => {
  const runs = await Promise.all([1, 2].map(() => start({ NODE_ENV: 'production' }).done));
  expect(runs).toMatchObject([1, 2].map(() => ({ code: 0, stdout: '' })));
  expect(runs.filter(({ stderr }) => stderr.includes('Installing'))).toHaveLength(1);
  expect(steps()).toEqual(['build', 'built']);

  write('src/main.ts', 'first');
  expect(await start().done).toEqual({ code: 0, stdout: '', stderr: '' });

  write('src/main.ts', 'second');
  expect((await start().done).stderr).not.toContain('Installing');
  remove('dist/main.js');
  await start().done;
  expect(readFileSync(join(root, 'dist/main.js'), 'utf8')).toBe('second');

  remove('node_modules/.package-lock.json');
  expect((await start().done).stderr).toContain('Installing');
});

test("the user's own install is not made again, and a failed build is not taken for done", async () => {
  npm('ci', '--include=dev');
  write('fail', '');
  const failed = await start().done;
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining('npm run build') });
  expect(failed.stderr).not.toContain('Installing');
  remove('fail');
  expect((await start().done).code).toBe(0);
  expect(steps()).toEqual(['build', 'build', 'built']);
});

test('a killed run neither blocks the next nor builds beside it', async () => {
  write('hold', '');
  const killed = start();
  while (steps().length === 0) await sleep(20);
  killed.child.kill('SIGKILL');
  const next = start();
  while (!next.output.stderr.includes('Waiting')) await sleep(20);
  remove('hold');
  expect((await next.done).code).toBe(0);
  expect(steps()).toEqual(['build', 'built', 'build', 'built']);
});

test('an old Node is named before anything is installed', async () => {
  write('package.json', { engines: { node: '>=100.1' } });
  expect(await start().done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Install Node 100.1'),
  });
  expect(existsSync(join(root, 'node_modules'))).toBe(false);
});
