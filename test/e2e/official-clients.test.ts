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
import { pythonV10, endure, goClient, lacks, pythonV03 } from '../clients/endurance';
import { converse } from '../clients/javascript';
import {
  CHUNK_REFACTORED,
  startScriptedModel,
  type ScriptedModel,
} from '../support/scripted-model';
import { callerOf, createStack, eventually, type Stack } from '../support/stack';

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

const CODES = {
  unknownTask: -32001,
  unknownSubscription: -32001,
  lateCancel: -32002,
  endedTask: -32004,
  noParts: -32602,
  picture: -32005,
};
// Over REST this client gives HTTP's status, and 400 for a subscription that is refused.
const STATUSES = {
  ...Object.fromEntries(Object.keys(CODES).map((name) => [name, 400])),
  unknownTask: 404,
};
const lacksPython = lacks('python3', '-m', 'pip', '--version');
const lacksGo = lacks('go', 'version');

let completedTask: Promise<string> | undefined;
async function complete() {
  const { send, ended } = callerOf(url);
  const { id } = await send(REQUESTS.first, { metadata: { sparc: { agentType: 'architect' } } });
  return (await ended(id)).id as string;
}

const CLIENTS = [
  ['Python 0.3.22', () => pythonV03('0.3.22'), { JSONRPC: CODES }, lacksPython],
  [
    'Python 0.3.26',
    () => pythonV03('0.3.26'),
    { JSONRPC: CODES, 'HTTP+JSON': STATUSES },
    lacksPython,
  ],
  ['Python 1', pythonV10, { JSONRPC: CODES, 'HTTP+JSON': CODES }, skipsPython],
  ['Go 0.3', () => goClient('v03'), { JSONRPC: CODES }, lacksGo],
  ['Go 2', () => goClient('v10'), { JSONRPC: CODES, 'HTTP+JSON': CODES }, lacksGo],
] as const;

for (const [name, install, bindings, skips] of CLIENTS) {
  (skips ? test.skip : test.concurrent)(
    `the client ${name} outlasts a silent model, resubscribes and reads each error`,
    async () => {
      const [command, completed] = await Promise.all([install(), (completedTask ??= complete())]);
      const trials = Object.entries(bindings).map(async ([binding, errors]) =>
        expect({
          binding,
          ...(await endure(command, url, binding, REQUESTS.endless, completed)),
        }).toEqual({
          binding,
          streamed: 'canceled',
          resubscribed: 'canceled',
          errors,
        }),
      );
      await Promise.all(trials);
    },
    600_000,
  );
}
