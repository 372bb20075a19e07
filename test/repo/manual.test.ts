import { execFile } from 'node:child_process';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { GitRepository } from '../../bench/repo/git-repository';
import { cliFolder, type CliFolder } from '../e2e/cli-process';
import { startScriptedModel, type ScriptedModel } from '../support/scripted-model';
import { PAGES, ROOT, shellBlocksOf } from '../unit/docs/pages';
import { SHOP_SCRIPT } from './agent-script';
import { FIXED_SHIP, SHOP } from './shop';

/** Blocks with these words are left to the test named. test/unit/docs still parses their commands. */
const NOT_RUN = [
  'sparc init', // test/e2e/init.test.ts
  '--new', // test/repo/agent-cli.test.ts
  '--issue', // test/e2e/forge-gitea.test.ts
  'claude mcp add', // test/repo/mcp.test.ts
  'npm install', // test/package/tarball.test.ts
  'docker compose', // test/production/compose.test.ts
];

const OURS = /^(?:SPARC_(?!TEMPORAL_CLI)|TEMPORAL_|PORT$|npm_)/;
const MAIN = join(ROOT, 'dist/src/cli/main.js');
const pages = PAGES.filter((page) =>
  /^README|^docs\/(?:guides|reference\/(?:memory|batch))/.test(page),
);
const blocks = pages
  .flatMap(shellBlocksOf)
  .map((block) => ({ ...block, script: block.script.replaceAll('npm run sparc --', 'sparc') }))
  .filter(({ script }) => !NOT_RUN.some((text) => script.includes(text)));

/** Each command apart, so that it can use the id of the task that the one before started. */
const commandsOf = (script: string) =>
  script
    .replaceAll(/ +# .*/g, '')
    .trim()
    .split(/\n(?=sparc |curl )/);

let model: ScriptedModel;
let cli: CliFolder;
let url: string;
let env: NodeJS.ProcessEnv;

beforeAll(async () => {
  model = await startScriptedModel({}, { callsTools: true });
  const settings = { ...model.env, SPARC_DRAIN_SECONDS: '0' };
  const inherited = Object.entries(process.env).filter(([name]) => !OURS.test(name));
  env = { ...Object.fromEntries(inherited), ...settings };
  cli = cliFolder(settings);
  const shop = new GitRepository(SHOP);
  cpSync(shop.folder, cli.path('shop'), { recursive: true });
  shop.remove();
  url = await cli.start(['serve'], { env: { PORT: 0 } }).printed(/^Agent: +(\S+)$/m);
}, 120_000);

afterAll(async () => {
  await cli.remove();
  await model.close();
});

/** Types a command into bash, as a reader would, and throws if it fails. */
async function type(command: string) {
  const programs = `
    sparc() { "${process.execPath}" "${MAIN}" "$@"; }
    curl() { command curl --fail --noproxy '*' "$@"; }`;
  const typed = command
    .replaceAll('http://localhost:3000', url.replace(/\/$/, ''))
    .replaceAll('../shop', 'shop')
    .replaceAll('TASK_ID', model.calls.findLast(({ step }) => step === 'green')?.taskId ?? '');
  model.use(command.includes('--repo') ? SHOP_SCRIPT : {});
  const args = ['-eo', 'pipefail', '-c', `${programs}\n${typed}`];
  const { stdout } = await promisify(execFile)('bash', args, { cwd: cli.path(), env });
  expect(`${command}\n${stdout}`).not.toMatch(/"error": ?{|TASK_STATE_(?:FAILED|REJECTED)/);
  return stdout;
}

test('the commands of the README and the guides work, and print what the pages show', async () => {
  // A command that two pages show runs once.
  const printed = new Map<string, string>();
  for (const { script, shown } of blocks) {
    const commands = commandsOf(script);
    for (const command of commands) {
      if (!printed.has(command)) printed.set(command, await type(command));
    }
    if (shown) expect(printed.get(commands.at(-1)!)).toContain(shown);
  }

  expect(readFileSync(cli.path('shop/src/ship.js'), 'utf8')).toBe(FIXED_SHIP);
  const promised = ['out/final_implementation.ts', 'fix/pull-request.md', 'backup/sparc.db'];
  expect(promised.filter((file) => !existsSync(cli.path(file)))).toEqual([]);
}, 480_000);
