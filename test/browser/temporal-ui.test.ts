import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { CHUNK_REQUEST, type ScriptedModel, startScriptedModel } from '../support/scripted-model';
import { messageOf, paramsOf } from '../support/sparc-server';
import { createStack, eventually, type Stack } from '../support/stack';
import { ARCHITECT, historyOf, REFUSAL, WRONG_CODE } from '../support/steering';
import { openBrowser } from './chromium';

let model: ScriptedModel;
let stack: Stack;
let agent: Awaited<ReturnType<Stack['start']>>;
let browser: ReturnType<typeof openBrowser>;
let page: Page;

beforeAll(async () => {
  model = await startScriptedModel();
  stack = createStack(model.env);
  browser = openBrowser();
  [agent, { page }] = await Promise.all([stack.start(), browser]);
});

afterAll(async () => {
  await Promise.allSettled([browser.then(({ close }) => close()), stack.close(), model.close()]);
});

async function runAndOpen(sparc: object) {
  const task = await agent.ended((await agent.send(CHUNK_REQUEST, { metadata: { sparc } })).id);
  await page.goto(task.metadata.sparc.temporalUrl);
  // A task ends a moment before its workflow closes.
  if (task.status.state === 'failed') {
    await eventually(async () => {
      const status = await page
        .getByText(/^\s*(Running|Failed)\s*$/)
        .first()
        .innerText();
      if (status.includes('Failed')) return true;
      await page.reload();
      return false;
    });
  }
  return task;
}

const see = (text: string | RegExp) =>
  page.getByText(text).filter({ visible: true }).first().waitFor();
const openTab = (name: string) => page.getByRole('tab', { name }).click();
const stepsOf = (id: string) =>
  model.calls.filter(({ taskId }) => taskId === id).map(({ step }) => step);

/** The UI renders Markdown in frames. */
const seeInFrames = (text: string) =>
  eventually(async () => {
    const bodies = page.frames().map((frame) =>
      frame
        .locator('body')
        .innerText()
        .catch(() => ''),
    );
    return (await Promise.all(bodies)).some((body) => body.includes(text));
  }, text);

async function photograph(name: string) {
  const folder = process.env.SPARC_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
}

test('a failed task does not hide its request, phase, cause or test counts', async () => {
  model.use({ green: [WRONG_CODE, WRONG_CODE.replace('i + 1', 'i + 2')] });
  const failed = await runAndOpen({ candidates: 2, repairRounds: 0, sparcPhase: 'refinement' });
  expect(messageOf(failed)).toContain('no candidate passed the tests');
  await see(/The refinement phase failed: .*passed the tests/);
  await see('green, candidate 2');
  await page.getByRole('button', { name: 'Filter', exact: true }).click();
  await page
    .locator('label', { hasText: 'Local Activity' })
    .filter({ visible: true })
    .first()
    .click();
  await page.getByRole('heading', { name: 'Result' }).click();
  await page.getByText('writeToTask').first().waitFor({ state: 'detached' });
  await photograph('failed');

  await openTab('User Metadata');
  const { passed, failed: failing } = failed.metadata.sparc.tests;
  await seeInFrames('Write a TypeScript function chunk');
  await seeInFrames(`tests: ${passed} passed, ${failing} failed`);
  await photograph('metadata');

  const query = `SparcState = 'failed' AND SparcPhase = 'refinement' AND SparcAgentType = 'coder'`;
  await page.goto(
    `${agent.temporalUiUrl}/namespaces/default/workflows?query=${encodeURIComponent(query)}`,
  );
  await page.locator(`a[href*="${failed.id}"]`).first().waitFor();
});

test('a retry signal typed into the page repeats no earlier phase', async () => {
  model.use({ pseudocode: [REFUSAL, 'Loop.'] });
  const { id } = await runAndOpen({ ...ARCHITECT, onFailure: 'pause' });
  const paid = stepsOf(id).length;
  await openTab('User Metadata');
  await seeInFrames('The pseudocode phase failed');
  await photograph('paused');

  await page.getByRole('button', { name: 'More Actions' }).click();
  await page.getByText('Send a Signal').filter({ visible: true }).click();
  const dialog = page.getByRole('dialog', { name: 'Send a Signal' });
  await dialog.locator('button:has(#signal-select)').click();
  await photograph('signal');
  await page
    .getByText(/^\s*retry\s*$/)
    .filter({ visible: true })
    .click();
  await dialog.locator('.cm-content').first().fill('"Use a loop."');
  await dialog.getByRole('button', { name: 'Submit' }).click();

  await eventually(() => stepsOf(id).length > paid);
  const task = await agent.ended(id);
  expect([task.status.state, stepsOf(id).slice(paid)]).toEqual([
    'completed',
    ['pseudocode', 'architecture'],
  ]);
  expect(model.calls.at(-1)!.prompt).toContain('Use a loop.');
  expect(historyOf(task)).toContain('Going on from the pseudocode phase, as asked by operator.');
});

test('a Reset to the event that the failure names repeats no earlier phase', async () => {
  model.use({ architecture: REFUSAL });
  const { id } = await runAndOpen(ARCHITECT);
  const failure = await page
    .getByText(/Reset to event \d+/)
    .first()
    .innerText();
  const [, eventId] = /Reset to event (\d+)/.exec(failure)!;
  model.use();

  await page.getByRole('button', { name: 'Reset', exact: true }).click();
  const dialog = page.getByRole('dialog', { name: 'Reset Workflow' });
  await dialog.locator('button:has(#reset-event-id)').click();
  await photograph('reset');
  await page
    .getByRole('listbox')
    .getByText(new RegExp(`^\\s*${eventId} - Workflow`))
    .click();
  await dialog.getByRole('button', { name: 'Confirm' }).click();

  const successor = await eventually(
    async () => (await agent.call('tasks/get', { id })).metadata.sparc.successor,
  );
  const task = await agent.ended(successor);
  expect([task.status.state, stepsOf(successor)]).toEqual(['completed', ['architecture']]);
  expect(task.artifacts).toHaveLength(3);
});

test("a batch's page does not hide its children", async () => {
  model.use();
  const tasks = [1, 2].map(() => paramsOf({ options: { sparcPhase: 'pseudocode' } }));
  const configuration = { blocking: false };
  const { id } = await agent.call('batchtools/execute', {
    operation: 'concurrent_processing',
    tasks,
    configuration,
  });
  const batch = await agent.ended(id);
  await page.goto(batch.metadata.sparc.temporalUrl);
  await openTab('Relationships');
  for (const { taskId } of model.calls.slice(-2))
    await page.locator(`a[href*="${taskId}"]`).first().waitFor();
  await photograph('batch');
});
