import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { CHUNK_REQUEST, startScriptedModel } from '../support/scripted-model';
import { eventually } from '../support/stack';

export const ROOT = resolve(__dirname, '../..');
export const MANIFEST = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

/** What `npm run` and the developer's own settings add is not there for a user. */
const OURS =
  /^(npm_(?!config_(registry|cache|userconfig|nodedir)$)|SPARC_(?!TEMPORAL_CLI)|TEMPORAL_|PORT$|NODE_ENV$)/;

export type Project = Awaited<ReturnType<typeof emptyProject>>;

/** An empty folder, set up as docs/guides/embed.md says, in which commands run on a scripted model. */
export async function emptyProject() {
  const home = mkdtempSync(join(tmpdir(), 'sparc-package-'));
  const folder = join(home, 'project');
  mkdirSync(folder);
  const model = await startScriptedModel();
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !OURS.test(name))),
    ...model.env,
    PORT: '0',
    SPARC_TEMPORAL_PORT: '0',
    SPARC_TEMPORAL_UI_PORT: '0',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_prefer_offline: 'true',
    npm_config_better_sqlite3_local_prebuilds: home,
  };
  const stops: (() => Promise<unknown>)[] = [];

  async function run(command: string[], options: { cwd?: string; env?: object } = {}) {
    const { cwd = folder } = options;
    const settings = { cwd, env: { ...env, ...options.env }, maxBuffer: 64 << 20 };
    const { stdout } = await promisify(execFile)(command[0], command.slice(1), settings).catch(
      (error) => Promise.reject(new Error(`${error.message}\n${error.stdout}`)),
    );
    return stdout;
  }

  // better-sqlite3's install script takes the binding that this checkout has, in place of
  // downloading or compiling the same one for each install.
  const sqlite = `v${MANIFEST.dependencies['better-sqlite3']}-node-v${process.versions.modules}`;
  const prebuild = `better-sqlite3-${sqlite}-${process.platform}-${process.arch}.tar.gz`;
  await run(['tar', '-czf', join(home, prebuild), 'build/Release/better_sqlite3.node'], {
    cwd: join(ROOT, 'node_modules/better-sqlite3'),
  });
  await run(['npm', 'init', '-y']);
  await run(['npm', 'pkg', 'set', '--json', 'allowScripts.better-sqlite3=true']);

  const path = (...names: string[]) => join(folder, ...names);
  const sparc = (args: string[], settings?: object) =>
    run([path('node_modules/.bin/sparc'), ...args], { env: settings });

  return {
    path,
    run,
    sparc,

    /** Makes this checkout's tarball, and gives its path. */
    async pack() {
      await run(['npm', 'pack', '--pack-destination', home], { cwd: ROOT });
      return join(home, `${MANIFEST.name}-${MANIFEST.version}.tgz`);
    },

    /** Runs a request to its end, checks the delivery, and gives its evidence. */
    async mainJob() {
      await sparc(['run', CHUNK_REQUEST, '--out', 'out']);
      await sparc(['verify', 'out']);
      return JSON.parse(readFileSync(path('out/evidence.json'), 'utf8'));
    },

    /** Starts a program that prints its agent's URL. */
    async serve(script: string) {
      const child = spawn(process.execPath, [script], { cwd: folder, env });
      let output = '';
      for (const pipe of [child.stdout, child.stderr]) pipe.on('data', (text) => (output += text));
      const exited = once(child, 'exit');
      const stop = () => (child.kill('SIGTERM'), exited);
      stops.push(stop);
      const url = await eventually(() => {
        if (child.exitCode !== null) throw new Error(`${script} exited:\n${output}`);
        return /^Agent: (\S+)\n/m.exec(output)?.[1];
      });
      return { url: url!, stop };
    },

    async remove() {
      await Promise.all(stops.map((stop) => stop()));
      await model.close();
      rmSync(home, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
