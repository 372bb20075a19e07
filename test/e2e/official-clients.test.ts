import { execFile, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { promisify } from 'node:util';
import {
  CONVERSATION_SCRIPT,
  GUARDED_CODE,
  REQUESTS,
  type Conversation,
} from '../clients/conversation';
import { converse } from '../clients/javascript';
import {
  CHUNK_REFACTORED,
  startScriptedModel,
  type ScriptedModel,
} from '../support/scripted-model';
import { createStack, eventually, type Stack } from '../support/stack';

jest.setTimeout(180_000);

const PYTHON_CLIENT = join(__dirname, '../clients/converse.py');
const FIND_SDK = 'import importlib.metadata as m; m.version("a2a-sdk")';
const skipsPython =
  process.env.CI !== 'true' && spawnSync('python3', ['-c', FIND_SDK]).status !== 0;
if (skipsPython) {
  process.stderr.write(
    'Skipping the official Python client: run `pip install -r test/clients/requirements.txt`.\n',
  );
}

let model: ScriptedModel;
let stack: Stack;
let url: string;

beforeAll(async () => {
  model = await startScriptedModel(CONVERSATION_SCRIPT);
  stack = createStack({
    ...model.env,
    TEMPORAL_ADDRESS: process.env.SPARC_TEST_TEMPORAL_ADDRESS!,
    SPARC_TASK_QUEUE: randomUUID(),
  });
  ({ url } = await stack.start());
});

afterAll(async () => {
  await stack.close();
  await model.close();
});

async function expectWholeConversation({ first, followUp, endless }: Conversation) {
  for (const [task, code] of [
    [first, CHUNK_REFACTORED],
    [followUp, GUARDED_CODE],
  ] as const) {
    expect([...new Set(task.states)]).toEqual(['submitted', 'working', 'completed']);
    expect(task.streamed).toEqual(task.stored);
    expect(task.stored).toMatchObject({
      'final_implementation.ts': code,
      'evidence.json': { verdict: 'passed' },
    });
  }

  expect([followUp.contextId, followUp.id === first.id]).toEqual([first.contextId, false]);
  // Only the first task's refactoring holds this text, so the model can have it from nowhere else.
  const green = model.calls.find(({ taskId, step }) => taskId === followUp.id && step === 'green');
  expect(green?.prompt).toContain(CHUNK_REFACTORED.trim());

  expect([endless.canceled, endless.states.at(-1)]).toEqual(['canceled', 'canceled']);
  await eventually(() =>
    model.calls.every(({ taskId, state }) => taskId !== endless.id || state !== 'open'),
  );
}

describe.each(['JSONRPC', 'HTTP+JSON'] as const)('over %s', (binding) => {
  test.concurrent.each(['1.0', '0.3'] as const)(
    'the JavaScript client for %s streams a task, builds on it and cancels',
    async (version) => expectWholeConversation(await converse(version, url, binding)),
  );

  (skipsPython ? test.skip : test.concurrent)(
    'the Python client streams a task, builds on it, outlasts a silence and cancels',
    async () => {
      const { first, followUp, endless } = REQUESTS;
      const args = [PYTHON_CLIENT, url, binding, first, followUp, endless];
      const { stdout } = await promisify(execFile)('python3', args, {
        timeout: 150_000,
        env: { ...process.env, no_proxy: '127.0.0.1' },
      });
      await expectWholeConversation(JSON.parse(stdout));
    },
  );
});
