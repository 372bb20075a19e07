import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensureTemporalCli } from '../../src/temporal/embedded';
import { bundled } from '../repo/pages-project';
import { patchOf } from '../repo/patches';
import { steadyPort } from '../support/processes';
import { calling, type ScriptedModel, startScriptedModel } from '../support/scripted-model';
import { artifactText, messageOf, paramsOf, type ShownTask } from '../support/sparc-server';
import { callerOf, eventually } from '../support/stack';
import { FIX, PROJECT, PROJECT_OPTIONS, PROJECT_REQUEST, SUBMIT, writing } from './project';

// Two small disks that only the server sees. Its log lies on one, as a background server's does.
const MOUNT_AND_RUN = `for disk in data scratch; do
  mkdir $disk && mount -t tmpfs -o size=64m tmpfs $disk || exit
done
exec "$@" 2>data/log`;
const ONE_CALL = { sparcPhase: 'pseudocode' };

const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'sparc-disks-')));
let model: ScriptedModel;
let server: ReturnType<typeof spawn>;
let api: ReturnType<typeof callerOf>;

const asServerSees = (path: string) => `/proc/${server.pid}/root${join(root, path)}`;

/** Gives a function that makes room again. */
function fill(disk: 'data' | 'scratch') {
  const filler = asServerSees(`${disk}/filler`);
  expect(() => fs.appendFileSync(filler, Buffer.alloc(65 * 2 ** 20))).toThrow('ENOSPC');
  return () => fs.rmSync(filler);
}

beforeAll(async () => {
  model = await startScriptedModel({}, { callsTools: true });
  const { PATH, SPARC_TEMPORAL_CLI: cliPath } = process.env;
  const PORT = String(await steadyPort());
  const env = {
    ...model.env,
    ...{ PATH, PORT, SPARC_TEMPORAL_PORT: '0', SPARC_TEMPORAL_UI_PORT: '0' },
    SPARC_TEMPORAL_CLI: (await ensureTemporalCli({ cliPath, searchPath: PATH })).path,
    SPARC_DATA_DIR: join(root, 'data/sparc'),
    SPARC_CACHE_DIR: join(root, 'scratch/cache'),
    TMPDIR: join(root, 'scratch'),
    SPARC_SANDBOX_SECONDS: '60',
    // So that it has something to write while the disk is full.
    SPARC_LOG_LEVEL: 'debug',
  };
  const main = [process.execPath, require.resolve('#dist/src/main.js')];
  const args = ['--map-root-user', '--mount', 'sh', '-c', MOUNT_AND_RUN, 'sh', ...main];
  server = spawn('unshare', args, { cwd: root, env, stdio: ['ignore', 'ignore', 'inherit'] });
  api = callerOf(`http://127.0.0.1:${PORT}`);
  await eventually(() => server.exitCode !== null || api.health().catch(() => false));
  expect(server.exitCode).toBeNull();
});

afterAll(async () => {
  if (server?.kill('SIGTERM')) await once(server, 'exit');
  await model.close();
  fs.rmSync(root, { recursive: true, force: true });
});

const send = (sending: Parameters<typeof paramsOf>[0]): Promise<ShownTask> =>
  api.call('message/send', paramsOf(sending));
const get = ({ id }: ShownTask): Promise<ShownTask> => api.call('tasks/get', { id });
const outcomeOf = (task: ShownTask) => [task.status.state, task.metadata.sparc.verdict];

test("on a worker's full disk tasks wait and say why, and a file cut short is not kept", async () => {
  const command = `touch /tmp/held; while [ -e /tmp/held ]; do sleep 0.05; done
    seq 20000 >numbers.txt`;
  /** Waits for the command, and gives a function that lets it go on. */
  async function heldCommand() {
    const folders = asServerSees('scratch/cache/repo-tests/scratch');
    const mark = await eventually(() =>
      (fs.existsSync(folders) ? fs.readdirSync(folders) : [])
        .map((name) => join(folders, name, 'tmp/held'))
        .find((path) => fs.existsSync(path)),
    );
    return () => fs.rmSync(mark);
  }
  const onProject = { text: PROJECT_REQUEST, files: bundled(PROJECT) };
  const sent = send({ ...onProject, options: { ...PROJECT_OPTIONS, sparcPhase: 'refinement' } });
  model.useFor(
    sent.then(({ id }) => id),
    {
      red: calling(writing('test/full.sh'), SUBMIT),
      green: calling(writing('src/ship.sh'), ['bash', { command }], SUBMIT),
      refactor: calling(SUBMIT),
    },
  );
  const goOn = await heldCommand();
  const makeRoom = fill('scratch');
  goOn();
  const files = { ...onProject.files, 'fix.patch': patchOf(FIX, PROJECT) };
  const tasks = [
    await sent,
    await send({ ...onProject, files, options: { ...PROJECT_OPTIONS, skill: 'check' } }),
    await send({ options: { sparcPhase: 'refinement' } }),
  ];
  let said: string[] = [];
  await eventually(async () => {
    const listed: ShownTask[] = (await api.call('tasks/list', {})).tasks;
    said = listed.map((it) => `${it.status.state}: ${messageOf(it)}`);
    return said.every((it) => !/^(?:submitted|working)/.test(it) || it.includes('disk'));
  }).catch(() => undefined);
  expect(said).toEqual(tasks.map(() => expect.stringMatching(/^working: .*disk is full/)));

  makeRoom();
  const goOnAgain = await heldCommand();
  // The step is still running, and its task has stored no status of its own since.
  await eventually(async () => !messageOf(await get(tasks[0])).includes('disk is full'));
  goOnAgain();
  const ended = await Promise.all(tasks.map(({ id }) => api.ended(id)));
  expect(ended.map(outcomeOf)).toEqual(tasks.map(() => ['completed', 'passed']));
  const patch = artifactText(ended[0], 'changes.patch');
  expect(patch).toContain('+19999\n+20000\n');
  expect(patch).toContain(`+${FIX['src/ship.sh']}`);
});

test('on a full data folder a send is refused with the cause, and nothing acknowledged is lost', async () => {
  const { reached, release } = model.hold('pseudocode');
  const running = await send({ options: ONE_CALL });
  await reached;
  const makeRoom = fill('data');
  // SQLite goes on for as long as its files have room inside.
  const acknowledged = [running];
  const refusal = await eventually(async () => {
    fill('data');
    const params = paramsOf({
      options: ONE_CALL,
      files: { 'a.txt': `${Math.random()}\n`.repeat(2000) },
    });
    const { result, error } = (await (await api.post('message/send', params)).json()) as any;
    if (result) acknowledged.push(result);
    return error?.data?.details?.[0]?.metadata?.part === 'database' && { params, error };
  });
  expect(refusal.error).toMatchObject({ code: -32050 });
  release();
  await eventually(() => model.calls.every(({ state }) => state !== 'open'));
  expect((await get(running)).id).toBe(running.id);

  makeRoom();
  acknowledged.push(
    await eventually(() => api.call('message/send', refusal.params).catch(() => {})),
  );
  for (const { id } of acknowledged) expect((await api.ended(id)).status.state).toBe('completed');
  expect(model.calls.filter(({ taskId }) => taskId === running.id)).toHaveLength(1);
  expect(fs.readFileSync(asServerSees('data/log'), 'utf8')).toContain('database or disk is full');
});

test('a job is blamed for a full disk by what it wrote, not by the size of its working copy', () => {
  const program = `const [{ Jail, describeLimit }, { resolveSettings }] = process.argv.slice(1).map(require);
    const settings = resolveSettings({ cacheDir: 'own', searchPath: process.env.PATH });
    (async () => {
      // The disk has 100 MB beside the working copy, and another process takes some of that.
      for (const taken of [100, 95, 1]) {
        child_process.execSync('rm -rf own/job/jail-* own/filler; fallocate -l ' + taken + 'M own/filler');
        const job = { script: 'cat /dev/zero >/tmp/endless', mounts: [], env: {}, timeLimitMs: 60000 };
        const run = new Jail(settings).run(job, path.resolve('own/job'), new AbortController().signal);
        console.log(await run.then((exit) => describeLimit(exit, settings), (error) => error.code));
      }
    })();`;
  const script = `mkdir own && mount -t tmpfs -o size=400m tmpfs own && mkdir own/job &&
    fallocate -l 299M own/job/copy && exec "$@"`;
  const modules = ['jail', 'settings'].map((it) =>
    require.resolve(`#dist/src/toolchains/${it}.js`),
  );
  const node = [process.execPath, '-e', program, ...modules];
  const args = ['--map-root-user', '--mount', 'sh', '-c', script, 'sh', ...node];
  expect(execFileSync('unshare', args, { cwd: root, encoding: 'utf8' })).toBe(
    "ENOSPC\nENOSPC\nfilled the last 100 MB of the worker's disk\n",
  );
});
