import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';

export const CHUNK_REQUEST =
  'Write a TypeScript function chunk(items, size) that splits an array into arrays of that size. ' +
  'chunk([1, 2, 3], 2) is [[1, 2], [3]].';

export const CHUNK_TESTS = `import { test } from 'node:test';
import assert from 'node:assert/strict';
import { chunk } from './implementation';

test('R1: splits evenly', () => {
  assert.deepStrictEqual(chunk([1, 2, 3, 4], 2), [[1, 2], [3, 4]]);
});
test('R1: size one', () => {
  assert.deepStrictEqual(chunk([1, 2], 1), [[1], [2]]);
});
test('R2: keeps a shorter last group', () => {
  assert.deepStrictEqual(chunk([1, 2, 3, 4], 3), [[1, 2, 3], [4]]);
});
test('R2: empty input', () => {
  assert.deepStrictEqual(chunk([], 2), []);
});
`;

export const CHUNK_CODE = `export function chunk<T>(items: T[], size: number): T[][] {
  const groups: T[][] = [];
  for (let i = 0; i < items.length; i += size) groups.push(items.slice(i, i + size));
  return groups;
}
`;

export const CHUNK_REFACTORED = CHUNK_CODE.replaceAll(/\bi\b/g, 'start');

export const fenced = (code: string, language = 'ts') => `\`\`\`${language}\n${code}\`\`\`\n`;

export interface ModelCallRecord {
  step: string;
  taskId: string;
  /** All the messages' text. */
  prompt: string;
  /** How many calls of this task and step came before. */
  index: number;
  state: 'open' | 'finished' | 'aborted';
}

export type Reply =
  | string
  | { text: string; cutOff: true }
  | { status: number; message: string; headers?: Record<string, string> };

/** A list gives one reply for each call of a task's step, and repeats its last. */
export type Script = Record<
  string,
  Reply | Reply[] | ((call: ModelCallRecord) => Reply | Promise<Reply>)
>;

const CHUNK_SCRIPT: Script = {
  answer: 'A scripted answer.',
  specification: '1. Groups hold `size` items, in order.\n2. The last group may be shorter.\n',
  analysis: 'An empty array gives no groups.',
  pseudocode: 'Step through the items by size and collect each slice.',
  architecture: `One module.\n\n${fenced('export function chunk<T>(items: T[], size: number): T[][];\n')}`,
  red: fenced(CHUNK_TESTS),
  green: fenced(CHUNK_CODE),
  repair: fenced(CHUNK_CODE),
  refactor: fenced(CHUNK_REFACTORED),
  completion: 'Call `chunk` with an array and a size.',
  review: 'Nothing to report.',
};

function send(response: ServerResponse, reply: Reply): void {
  if (typeof reply === 'object' && 'status' in reply) {
    response.writeHead(reply.status, { 'content-type': 'application/json', ...reply.headers });
    response.end(JSON.stringify({ error: { message: reply.message } }));
    return;
  }
  const text = typeof reply === 'string' ? reply : reply.text;
  const event = (delta: object, finish: string | null, usage?: object) =>
    response.write(
      `data: ${JSON.stringify({ id: 'c', choices: [{ index: 0, delta, finish_reason: finish }], usage })}\n\n`,
    );
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const content of text.split(/(?<=\n)/)) event({ content }, null);
  event({}, typeof reply === 'string' ? 'stop' : 'length', {
    prompt_tokens: 100,
    completion_tokens: 20,
  });
  response.end('data: [DONE]\n\n');
}

/** An OpenAI-compatible server that answers by `X-Sparc-Step`; by default it solves CHUNK_REQUEST. */
export async function startScriptedModel(script: Script = {}) {
  const calls: ModelCallRecord[] = [];
  const holds = new Map<string, (call: ModelCallRecord) => Promise<void>>();
  const ownScripts = new Map<string, Script>();
  let naming: Promise<unknown> = Promise.resolve();
  let replies = { ...CHUNK_SCRIPT, ...script };

  const server = createServer(async (request, response) => {
    if (request.method === 'GET') {
      response.setHeader('content-type', 'application/json');
      return void response.end(JSON.stringify({ data: [{ id: 'scripted' }] }));
    }
    const sent = await readText(request).catch(() => undefined);
    if (sent === undefined) return;
    const body = JSON.parse(sent);
    const step = String(request.headers['x-sparc-step']);
    const taskId = String(request.headers['x-sparc-task']);
    const call: ModelCallRecord = {
      step,
      taskId,
      prompt: body.messages.map((message: any) => message.content).join('\n'),
      index: calls.filter((other) => other.taskId === taskId && other.step === step).length,
      state: 'open',
    };
    calls.push(call);
    response.on('close', () => (call.state = response.writableEnded ? 'finished' : 'aborted'));

    const hold = holds.get(step);
    holds.delete(step);
    await hold?.(call);
    await naming;
    const entry = ownScripts.get(taskId)?.[step] ??
      replies[step] ?? { status: 400, message: `No script for the step ${step}.` };
    const reply = Array.isArray(entry) ? (entry[call.index] ?? entry.at(-1)!) : entry;
    const resolved = typeof reply === 'function' ? await reply(call) : reply;
    if (call.state === 'open') send(response, resolved);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;

  return {
    url,
    calls,
    env: { SPARC_MODEL: 'openai-compatible:scripted', SPARC_MODEL_URL: url },
    /** Replaces the script; steps left out get the default replies. */
    use(next: Script = {}) {
      replies = { ...CHUNK_SCRIPT, ...next };
    },
    /** Replies for one task, over the others. Calls wait until its id is known. */
    useFor(taskId: string | Promise<string>, own: Script) {
      const named = Promise.resolve(taskId).then((id) => ownScripts.set(id, own));
      naming = Promise.allSettled([naming, named]);
    },
    /** Keeps the next call of a step open until `release`. */
    hold(step: string) {
      let release!: () => void;
      const released = new Promise<void>((resolve) => (release = resolve));
      const reached = new Promise<ModelCallRecord>((resolve) =>
        holds.set(step, (call) => (resolve(call), released)),
      );
      return { reached, release };
    },
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

export type ScriptedModel = Awaited<ReturnType<typeof startScriptedModel>>;
