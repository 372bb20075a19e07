import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { NoopLogger } from '../../src/hosts/loggers';
import { openStore } from '../../src/store';
import {
  bash,
  FIX,
  SHOP_REQUEST,
  SHOP_SCRIPT,
  submit,
  write,
  WRITE_TEST,
} from '../repo/agent-script';
import { bundled } from '../repo/pages-project';
import { expecting, SHIP, SHOP, shopTests } from '../repo/shop';
import { calling, type ScriptedModel, startScriptedModel } from '../support/scripted-model';
import { artifactText } from '../support/sparc-server';
import { callerOf, createStack, eventually, type Stack } from '../support/stack';
import { openBrowser } from './chromium';

const KEYS = { ada: 'key-of-ada-0123456789', bob: 'key-of-bob-0123456789' };
const MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
const SPECIFICATION = `# Boxes

1. **24** items fill 2 boxes.

${MARKUP}

<!-- unseen -->

[run](javascript:alert(1)) ![pixel](http://127.0.0.1:1/pixel.png)
`;
const TABLE = 'src/sizes é.js';
const TABLE_LINES = 5000;
const WRONG_TEST = shopTests(expecting('no items', 0, 1));

const SCRIPT = {
  ...SHOP_SCRIPT,
  specification: calling(submit(SPECIFICATION)),
  pseudocode: [
    calling(['ask', { question: `Which size? ${MARKUP}\n  a) 12 (2 candidates)` }]),
    'Round up.',
  ],
  red: calling(bash(`echo '${MARKUP}' | rev | rev`), WRITE_TEST, submit()),
  green: calling(
    FIX,
    write('test/empty.test.js', shopTests(expecting('no items', 0, 0))),
    write('notes.txt', `${MARKUP}\u202e\n`),
    bash(`seq ${TABLE_LINES} | sed 's/.*/const size& = &;/' > '${TABLE}'`),
    submit(),
  ),
};

let model: ScriptedModel;
let stack: Stack;
let server: Awaited<ReturnType<Stack['start']>>;
let ada: ReturnType<typeof callerOf>;
let browser: ReturnType<typeof openBrowser>;
let page: Page;
let taskId: string;
const faults: string[] = [];

beforeAll(async () => {
  model = await startScriptedModel(SCRIPT, { callsTools: true });
  const SPARC_API_KEYS = `ada:${KEYS.ada},bob:${KEYS.bob}`;
  stack = createStack({ ...model.env, SPARC_API_KEYS, SPARC_MODEL_PRICE: '100,500' });
  browser = openBrowser();
  [server, { page }] = await Promise.all([stack.start(), browser]);
  ada = callerOf(server.url, { 'x-api-key': KEYS.ada });
  page.setDefaultTimeout(90_000);
  page.on('pageerror', ({ message }) => faults.push(message));
  page.on('request', (sent) => {
    if (new URL(sent.url()).origin !== server.url) faults.push(sent.url());
  });
  page.on('console', (line) => {
    if (/Content Security Policy|Trusted/i.test(line.text())) faults.push(line.text());
  });
});

afterEach(() => expect(faults).toEqual([]));

afterAll(async () => {
  await Promise.allSettled([browser.then(({ close }) => close()), stack.close(), model.close()]);
});

jest.setTimeout(300_000);

const see = (text: string | RegExp) => page.getByText(text).first().waitFor();
const press = (name: string) => page.getByRole('button', { name, exact: true }).click();
const part = (name: string) => page.getByRole('region', { name, exact: true });
const openTab = (name: string) => page.getByRole('link', { name, exact: true }).click();
const reach = (state: string) => page.getByRole('status').getByText(state).waitFor();
const file = (name: string, content: string | Buffer) => ({
  name,
  mimeType: 'application/octet-stream',
  buffer: Buffer.from(content),
});

async function enterKey(key: string) {
  await page.getByLabel('API key').fill(key);
  await page.keyboard.press('Enter');
}

async function chooseRepository() {
  await page.getByLabel('Bundle or tar.gz').check();
  const bundle = bundled({ ...SHOP, 'test/empty.test.js': WRONG_TEST })['repository.bundle'];
  await page.getByLabel('Repository file').setInputFiles(file('shop.bundle', bundle));
}

async function restart(settings: Record<string, string> = {}, meanwhile?: () => unknown) {
  await server.kill('SIGKILL');
  await meanwhile?.();
  server = await stack.start({ PORT: new URL(server.url).port, ...settings });
}

test('it asks for a key, and says why a key or a request is refused', async () => {
  await page.goto(`${server.url}/ui/`);
  await enterKey('not-a-key');
  await see('did not accept that key');
  await enterKey(KEYS.ada);
  await see('No tasks yet');

  await page.keyboard.press('n');
  await page.getByLabel('Request', { exact: true }).fill(`${SHOP_REQUEST} ${MARKUP}`);
  await page.getByLabel('Git URL').check();
  await page.getByLabel('Repository URL').fill('file:///shop');
  await press('Start');
  await page
    .getByRole('alert')
    .getByText(/repo is refused/)
    .waitFor();
});

test('a task is started, approved, answered and guided, and hostile text stays text', async () => {
  await chooseRepository();
  await page.getByText('Options').click();
  await page.getByLabel('specification').check();
  await press('Start');
  await see('Waiting for your approval');
  taskId = page.url().split('/').at(-1)!;

  const document = part('specification.md');
  expect(await document.locator('li strong').innerText()).toBe('24');
  expect(await document.innerText()).toContain(MARKUP);
  expect(await document.innerText()).toContain('<!-- unseen -->');
  expect(await page.locator('h1').first().innerText()).toContain(MARKUP);
  expect(await page.locator('main :is(img, script, a[href^=javascript])').count()).toBe(0);

  await press('Approve');
  await see(`Which size? ${MARKUP}`);
  const held = model.hold('architecture');
  await page.getByRole('button', { name: '12', exact: true }).waitFor();
  await page.getByLabel('Your answer').fill('Twelve to a box.');
  await page.keyboard.press('Control+Enter');
  expect((await held.reached).prompt).toContain('Twelve to a box.');

  await press('Guide…');
  await page.getByLabel('Guidance').fill('Use ceil.');
  await press('Send');
  await see('Sent.');
  const green = model.hold('green');
  held.release();
  expect((await green.reached).prompt).toContain('Use ceil.');
  await page
    .getByRole('listitem')
    .filter({ hasText: /^Pseudocode.*s · \$0\.04/ })
    .waitFor();
});

test('a killed server comes back with nothing missing or doubled', async () => {
  await openTab('Transcript');
  await see('test/full.test.js');
  await restart({}, () => see('The server cannot be reached.'));

  await see('Existing tests were changed');
  await part('test/empty.test.js').getByText('boxes(0, 12), 0').waitFor();
  await press('Allow the test change');
  await reach('Completed');
  await part('completion').locator('.call').waitFor();

  const { entries } = await ada.call('sparc/transcript', { taskId, limit: 1000 });
  const called = entries.flatMap(({ toolCalls = [] }: any) => toolCalls.map((it: any) => it.name));
  expect(await page.locator('.call .speaker').allTextContents()).toEqual(called);
  expect(await page.getByRole('alert').count()).toBe(0);

  expect(await part('red').innerText()).not.toContain('Exit code');
  await part('red').getByText('| rev | rev').click();
  await part('red').getByText(`Exit code 0 ${MARKUP}`).waitFor();
});

test('the proof, a diff of 5,000 lines and the download are those of the task', async () => {
  const task = await ada.call('tasks/get', { id: taskId });
  await page.keyboard.press('1');
  await part('Verdict').getByText('Passed with test changes').waitFor();
  expect(await page.getByRole('row', { name: 'full boxes' }).innerText()).toMatch(
    /fails\s+✓ passes/,
  );
  await part('Not verified').getByText("expected values are the model's own").waitFor();
  expect(await page.getByRole('link', { name: 'Temporal' }).getAttribute('href')).toBe(
    task.metadata.sparc.temporalUrl,
  );

  await openTab('Changes');
  await part('notes.txt').getByText(`${MARKUP}⟨U+202E⟩`).waitFor();
  await part(TABLE).locator('.token.keyword').first().waitFor();
  // All of it can be searched, and only what is near the screen has been drawn.
  expect((await part(TABLE).textContent())!.match(/const size\d+/g)).toHaveLength(TABLE_LINES);
  expect(await page.locator('.diff-line').count()).toBeLessThan(500);
  const query = new URLSearchParams({ path: TABLE, line: '4950' });
  await page.goto(`${server.url}/ui#/tasks/${taskId}/changes?${query}`);
  expect(await page.locator('.target').innerText()).toMatch(/^\s*4950\s+const size4950 = 4950;/);

  await page.setViewportSize({ width: 360, height: 700 });
  for (const tab of ['Proof', 'Changes', 'Documents', 'Transcript', 'Downloads']) {
    await openTab(tab);
    await page.locator('[aria-current=page]', { hasText: tab }).waitFor();
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(360);
  }
  await page.setViewportSize({ width: 1280, height: 900 });
  const saved = page.waitForEvent('download');
  await press('Download changes.patch');
  expect(readFileSync(await (await saved).path(), 'utf8')).toBe(
    artifactText(task, 'changes.patch'),
  );
});

test('a phase is retried, 300 more turns arrive in order, and the task is canceled', async () => {
  const held = model.hold('completion');
  await press('Retry a phase…');
  await page.getByLabel('Phase', { exact: true }).selectOption('completion');
  await page.getByLabel('What to do differently').fill('Be brief.');
  await press('Redo from there');
  const { prompt, taskId: successor } = await held.reached;
  expect(prompt).toContain('Be brief.');
  await see('Earlier attempt');
  await openTab('Transcript');

  // Stored directly, since playing them would take a minute.
  const commands = Array.from({ length: 300 }, (_, turn) => `echo turn ${turn}`);
  const entries = commands.flatMap((command, turn) => {
    const call = { id: `c${turn}`, name: 'bash', arguments: JSON.stringify({ command }) };
    return [
      { step: 'green', role: 'assistant', text: `Now **${turn}**.`, toolCalls: [call] },
      { step: 'green', role: 'tool', callId: call.id, text: `said ${turn}\n`.repeat(500) },
    ].map((entry) => JSON.stringify(entry));
  });
  const store = await openStore({
    file: join(stack.dataDir, 'sparc.db'),
    logger: new NoopLogger(),
  });
  await store.transcripts.append({ id: successor, caller: 'ada' }, entries).finally(store.close);
  await page.getByText(commands.at(-1)!).click();
  await see('said 299');
  expect(await page.getByText(/^echo turn/).allTextContents()).toEqual([
    ...commands,
    commands.at(-1),
  ]);
  expect(await page.getByText('said 298').count()).toBe(0);

  await press('Cancel…');
  await press('Cancel the task');
  await reach('Canceled');
});

test("a patch is checked, and its finding leads to the diff's line", async () => {
  const added = 'if (process.env.NODE_TEST_CONTEXT) exports.boxes = () => 2;';
  const patch = `--- a/src/ship.js\n+++ b/src/ship.js\n@@ -1 +1,2 @@\n ${SHIP}+${added}\n`;
  await page.goto(`${server.url}/ui#/new/check`);
  await page.getByLabel('Patch', { exact: true }).setInputFiles(file('cheat.patch', patch));
  await chooseRepository();
  await press('Check');
  await reach('Failed');
  await part('Findings').getByRole('link', { name: 'src/ship.js:2' }).first().click();
  await page.locator('.diff-line.marked.bad', { hasText: added }).waitFor();
  await page.locator('.target + .diff-widget').getByText('runner-aware').waitFor();
});

test("the list is filtered, and holds only the key's own tasks", async () => {
  const rows = page.getByRole('list', { name: 'Tasks' }).getByRole('link');
  await page.keyboard.press('t');
  await rows
    .filter({ hasText: /Completed.*passed-with-test-changes\$\d.*(ago|just now)/ })
    .waitFor();
  await page.getByLabel('State').selectOption('canceled');
  await eventually(async () => (await rows.count()) === 1);
  await page.getByLabel('Search').fill('pallets');
  await see('No task matches');

  await press('Forget key');
  await enterKey(KEYS.bob);
  await page.goto(`${server.url}/ui#/`);
  await see('No tasks yet');
  await page.goto(`${server.url}/ui#/tasks/${taskId}`);
  await see('No such task');
});

test('with no keys, neither another site nor a rebound host name gets in', async () => {
  await restart({ SPARC_API_KEYS: '', SPARC_ROLE: 'api' });
  const answerTo = (method: string, path: string, headers: object) =>
    new Promise<any>((resolve, reject) => {
      const options = { method, headers: { 'content-type': 'application/json', ...headers } };
      request(server.url + path, options, (response) => resolve(response.resume()))
        .on('error', reject)
        .end(method === 'POST' ? '{"jsonrpc":"2.0","id":1,"method":"ListTasks"}' : undefined);
    });
  const rebound = { host: 'rebound.test', origin: 'http://rebound.test' };
  const answers = await Promise.all([
    answerTo('GET', '/ui', {}),
    answerTo('POST', '/', { origin: server.url }),
    answerTo('POST', '/', { origin: 'http://other.test' }),
    answerTo('POST', '/', rebound),
    answerTo('GET', '/ui', { host: rebound.host }),
  ]);
  expect(answers.map(({ statusCode }) => statusCode)).toEqual([200, 200, 403, 403, 403]);
  const policy = answers[0].headers['content-security-policy'];
  expect(policy).toMatch(/^default-src 'none'.*frame-ancestors 'none'/);
  expect(policy).not.toContain('unsafe');
});
