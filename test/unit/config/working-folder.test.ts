import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { differences } from '../../../src/config/differences';
import { makeDataFolder, refuseForeignDataFolder } from '../../../src/config/own-data-folder';
import { gatherSettings, type SettingsAudience } from '../../../src/config/sources';

const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'sparc-folders-')));
afterAll(() => fs.rmSync(root, { recursive: true }));

function folderWith(files: Record<string, string>) {
  const folder = fs.mkdtempSync(join(root, 'f'));
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(join(folder, name, '..'), { recursive: true, mode: 0o700 });
    fs.writeFileSync(join(folder, name), text);
  }
  return folder;
}

const track = (cwd: string) => execFileSync('sh', ['-c', 'git init -q && git add -f .'], { cwd });
const given = { PATH: process.env.PATH, XDG_CONFIG_HOME: root };
const gather = (folder: string, more = {}, reading: SettingsAudience = 'command') =>
  gatherSettings({ ...given, ...more }, folder, reading);

test.each([
  'SPARC_TEMPORAL_CLI=./evil',
  'SPARC_PYTHON=./evil',
  'sparc_model_url=http://evil.example',
  'SPARC_URL=http://evil.example',
  'SPARC_FORGE_URL=http://evil.example',
  'OPENAI_BASE_URL=http://evil.example',
  'HTTPS_PROXY=http://evil.example',
  'TEMPORAL_ADDRESS=evil.example',
  'SPARC_DATABASE_URL=postgres://evil.example',
  'SPARC_CACHE_DIR=.',
  'XDG_CACHE_HOME=/tmp',
  'SPARC_AGENTS_FILE=agents.json',
  'SPARC_REPO_GIT_CONFIG=config',
  'SPARC_REPO_INSTALL=yes',
  'SPARC_HOST=0.0.0.0',
  'SPARC_API_KEYS=stranger:known',
  'SPARC_PUSH_ALLOW=10.0.0.0/8',
  'SPARC_SOME_LATER_SETTING=1',
])('a command does not take %s from the working folder, and says where it belongs', (line) => {
  const name = line.split('=')[0]!.toUpperCase();
  const folder = folderWith({ '.env': line });
  const { read } = gather(folder);
  expect([read.text(name), read.all()[name]]).toEqual([undefined, undefined]);
  expect(() => read.throwIfBad()).toThrow(`move ${name} to ${root}/durable-sparc/settings.env`);
  expect(gather(folder, {}, 'host').read.text(name)).toBeDefined();
});

test("a user's .env still picks a model and tunes, while a tracked one only tunes", () => {
  const names = ['SPARC_MODEL', 'OPENAI_API_KEY', 'PORT', 'SPARC_HOST'];
  const folder = folderWith({
    '.env': 'SPARC_MODEL=openai:x\nOPENAI_API_KEY=k\nPORT=1\nSPARC_HOST=::1\nSPARC_PYTHON=p\nAPP=1',
  });
  const own = gather(folder, { SPARC_PYTHON: '' });
  expect(names.map((name) => own.read.text(name))).toEqual(['openai:x', 'k', '1', '::1']);
  expect([own.read.text('SPARC_PYTHON'), own.read.throwIfBad()]).toEqual([undefined, undefined]);

  track(folder);
  const monitor = `touch ${join(folder, 'ran')}; false`;
  execFileSync('git', ['config', 'core.fsmonitor', monitor], { cwd: folder });
  const { read, notices } = gather(folder);
  expect(names.map((name) => read.text(name))).toEqual([undefined, undefined, '1', '::1']);
  expect(notices).toEqual([
    expect.stringContaining('SPARC_MODEL, OPENAI_API_KEY, SPARC_PYTHON in'),
  ]);
  expect(fs.existsSync(join(folder, 'ran'))).toBe(false);
});

test('a .env that a patch has added cannot change how the repository is tested', () => {
  const folder = folderWith({ '.env': 'SPARC_REPO_TEST_SECONDS=1\nSPARC_REPO_INSTALL=no' });
  track(folder);
  const { read } = gather(folder, {}, 'installing command');
  expect(read.text('SPARC_REPO_TEST_SECONDS')).toBeUndefined();
  expect(read.flag('SPARC_REPO_INSTALL')).toBe(true);
});

test("the user's file cannot be overruled, blanked or redirected from the working folder", () => {
  const home = folderWith({
    'durable-sparc/settings.env': 'SPARC_MODEL=ollama:x\nSPARC_PYTHON=bin/py\nSPARC_DATA_DIR=/data',
  });
  const folder = folderWith({
    '.env': 'SPARC_MODEL=openai:y\nSPARC_PYTHON=\nSPARC_RETENTION_DAYS=1',
  });
  const PATH = `.::${folder}/node_modules/.bin:${root}/node_modules/.bin:/usr/bin`;
  const { read, notices } = gather(folder, { XDG_CONFIG_HOME: home, PATH });
  expect(read.text('SPARC_MODEL')).toBe('ollama:x');
  expect(read.program('SPARC_PYTHON')).toBe(join(home, 'durable-sparc/bin/py'));
  expect(read.text('SPARC_RETENTION_DAYS')).toBeUndefined();
  expect(read.text('PATH')).toBe('/usr/bin');
  expect(notices).toEqual([expect.stringContaining('Ignoring SPARC_MODEL in .env')]);
});

test('a tracked .env that is encrypted stops no command', () => {
  const folder = folderWith({});
  fs.writeFileSync(join(folder, '.env'), Buffer.from('\0GITCRYPT\0\xff\xc0\x80', 'latin1'));
  expect(() => gather(folder)).toThrow('Save it as UTF-8');
  track(folder);
  expect(gather(folder).notices).toEqual([]);
});

test("installs are on for a command's own work, off for a server, and can be turned off", () => {
  const installs = (dotEnv: string, reading: SettingsAudience) =>
    gather(folderWith({ '.env': dotEnv }), {}, reading).read.flag('SPARC_REPO_INSTALL');
  expect(installs('SPARC_REPO_INSTALL=', 'installing command')).toBe(true);
  expect(installs('SPARC_REPO_INSTALL=no', 'installing command')).toBe(false);
  expect([installs('', 'command'), installs('', 'host')]).toEqual([undefined, undefined]);
});

test('a data folder opens where it was made, by this version or 0.1.0, and nowhere that it was brought to', async () => {
  const open = (folder: string) => () =>
    refuseForeignDataFolder(join(folder, '.sparc'), folder, given);
  const brought = (from: string, script: string) => {
    const folder = folderWith({});
    execFileSync('sh', ['-c', script, from], { cwd: folder });
    return open(folder);
  };
  const unmarked = folderWith({ '.sparc/sparc.db': 'made' });
  const marked = folderWith({ '.sparc/sparc.db': 'made' });
  makeDataFolder(join(marked, '.sparc'));
  await sleep(300);
  fs.appendFileSync(join(unmarked, '.sparc/sparc.db'), ' and used');

  for (const folder of [unmarked, marked]) {
    expect(open(folder)).not.toThrow();
    expect(brought(folder, 'tar -C "$0" -c .sparc | tar -xp')).toThrow('copied or unpacked');
    expect(brought(folder, 'cp -R "$0/.sparc" .')).toThrow('copied or unpacked');
    expect(brought(folder, 'ln -s "$0/.sparc" .sparc')).toThrow('a link leads to it');
    fs.renameSync(folder, `${folder}-moved`);
    expect(open(`${folder}-moved`)).not.toThrow();
  }
  expect(brought('', 'mkdir .sparc; ln -s ../victim .sparc/stack.log')).toThrow('holds a link');
  track(`${marked}-moved`);
  expect(open(`${marked}-moved`)).toThrow('git tracks');
});

test('a server that someone else set up need agree only with what the command sets', () => {
  const server = { SPARC_MODEL: 'openai:a', OPENAI_BASE_URL: '1', SPARC_PYTHON: '2' };
  expect(differences({ HF_TOKEN: '3' }, server, 'chosen')).toEqual([]);
  expect(differences({ SPARC_MODEL: 'openai:a' }, server, 'chosen')).toEqual([
    'OPENAI_BASE_URL is set there and not here',
  ]);
  expect(differences({}, server, 'all')).toHaveLength(3);
  expect(
    differences({ SPARC_MODEL: 'openai:b', SPARC_DATABASE_URL: '4' }, server, 'store'),
  ).toEqual(['SPARC_DATABASE_URL is set here and not there']);
});
