import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ChatMessage, fenced, type ScriptedCall } from '../support/scripted-model';
import { chance, pick } from './chance';
import { jobIn, type Kind } from './jobs';
import { TURNS } from './project';

export const FAULTS = ['429', '500', 'reset', 'cut short'] as const;

const FAULT_RATE = 0.12;
const STREAMING_MS = 250;
const SIGNATURE = 'export function add(a: number, b: number): number';
const TESTS = `import { test } from 'node:test';
import assert from 'node:assert/strict';
import { add } from './implementation';

test('R1: adds', () => assert.strictEqual(add(2, 3), 5));
test('R2: adds zero', () => assert.strictEqual(add(2, 0), 2));
`;

export interface ModelCall {
  /** Its reply says `call-NUMBER`. */
  number: number;
  taskId: string;
  step: string;
  /** The same for a call and its repeats. */
  key: string;
  arrivedAt: number;
  fault?: (typeof FAULTS)[number];
  state: 'waiting' | 'streaming' | 'whole' | 'broken';
}

function replyTo({ step, number }: ModelCall, kind: Kind) {
  const code = (source: string) => fenced(`${source}// call-${number}\n`);
  const returning = (value: string) => code(`${SIGNATURE} {\n  return ${value};\n}\n`);
  const replies: Record<string, string> = {
    specification: `1. It returns the sum.\n2. Adding zero changes nothing (call-${number}).\n`,
    architecture: code(`${SIGNATURE};\n`),
    red: code(TESTS),
    green: returning(kind === 'repaired' || kind === 'fails' ? 'a - b' : 'a + b'),
    repair: returning('a + b'),
    refactor: returning('b + a'),
  };
  return (kind !== 'agent' && replies[step]) || `Some words on the ${step}, from call-${number}.\n`;
}

async function answer(
  call: ModelCall,
  reply: string,
  toolCalls: ScriptedCall[],
  response: ServerResponse,
) {
  if (call.fault === '429' || call.fault === '500') {
    const wait = call.fault === '429' && { 'retry-after': '1' };
    response.writeHead(Number(call.fault), { 'content-type': 'application/json', ...wait });
    return response.end('{"error":{"message":"Not now."}}');
  }
  const send = (delta: object, finish: string | null = null) =>
    response.write(
      `data: ${JSON.stringify({ id: 'c', choices: [{ index: 0, delta, finish_reason: finish }] })}\n\n`,
    );
  call.state = 'streaming';
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const half = Math.floor(reply.length / 2);
  send({ content: reply.slice(0, half) });
  await sleep(STREAMING_MS);
  if (call.fault === 'reset' || response.destroyed) return response.destroy();
  if (call.fault === 'cut short') return response.end();
  send({ content: reply.slice(half) });
  for (const [index, [name, args]] of toolCalls.entries()) {
    const [id, called] = [`c${call.number}_${index}`, { name, arguments: JSON.stringify(args) }];
    send({ tool_calls: [{ index, id, type: 'function', function: called }] });
  }
  send({}, toolCalls.length > 0 ? 'tool_calls' : 'stop');
  call.state = 'whole';
  return response.end('data: [DONE]\n\n');
}

/** An OpenAI-compatible server that solves each job as its kind demands, between faults. */
export async function startFlakyModel(kindOf: (job: number) => Kind) {
  const calls: ModelCall[] = [];
  const server = createServer(async (request, response) => {
    if (request.method === 'GET') return void response.end('{"data":[]}');
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const messages: ChatMessage[] = JSON.parse(body).messages;
    const prompt = JSON.stringify(messages);
    const job = jobIn(prompt);
    const kind = kindOf(job);
    // It follows from the conversation alone, so a repeated call gets the same reply.
    const turn = messages.filter(({ role }) => role === 'assistant').length;
    const [taskId, step] = ['task', 'step'].map((name) => `${request.headers[`x-sparc-${name}`]}`);
    const repeats = calls.filter((call) => call.taskId === taskId && call.step === step);
    const draw = [job, step, repeats.length];
    const drawn = chance(...draw) < FAULT_RATE ? pick(FAULTS, 'fault', ...draw) : undefined;
    const asked = kind === 'agent' ? turn : createHash('sha256').update(prompt).digest('hex');
    const call: ModelCall = {
      number: calls.length,
      taskId: taskId!,
      step: step!,
      key: `${taskId} ${step} ${asked}`,
      arrivedAt: Date.now(),
      // The first calls meet one fault each, so that every seed has them all.
      fault: FAULTS[calls.length] ?? drawn,
      state: 'waiting',
    };
    calls.push(call);
    response.on('close', () => call.state === 'whole' || (call.state = 'broken'));
    // This call stays open until its task is canceled.
    if (kind === 'canceled' && step === 'pseudocode') return;
    const lost: ScriptedCall = ['give_up', { reason: `${messages.at(-1)!.content}` }];
    const toolCalls = kind === 'agent' ? (TURNS[turn] ?? [lost]) : [];
    await answer(call, replyTo(call, kind), toolCalls, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    calls,
    env: {
      SPARC_MODEL: 'openai-compatible:flaky',
      SPARC_MODEL_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
      SPARC_MODEL_TOOLS: 'true',
      SPARC_MODEL_CONTEXT: '200000',
    },
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
