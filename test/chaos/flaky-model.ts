import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { fenced } from '../support/scripted-model';
import { chance, pick } from './chance';
import { jobIn, kindOf } from './jobs';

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

function replyTo({ step, number }: ModelCall, job: number) {
  const code = (source: string) => fenced(`${source}// call-${number}\n`);
  const returning = (value: string) => code(`${SIGNATURE} {\n  return ${value};\n}\n`);
  const isWrong = ['repaired', 'fails'].includes(kindOf(job));
  const replies: Record<string, string> = {
    specification: `1. It returns the sum.\n2. Adding zero changes nothing (call-${number}).\n`,
    architecture: code(`${SIGNATURE};\n`),
    red: code(TESTS),
    green: returning(isWrong ? 'a - b' : 'a + b'),
    repair: returning('a + b'),
    refactor: returning('b + a'),
  };
  return replies[step] ?? `Some words on the ${step}, from call-${number}.\n`;
}

async function answer(call: ModelCall, reply: string, response: ServerResponse) {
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
  send({}, 'stop');
  call.state = 'whole';
  return response.end('data: [DONE]\n\n');
}

/** An OpenAI-compatible server that solves each job as its kind demands, between faults. */
export async function startFlakyModel() {
  const calls: ModelCall[] = [];
  const server = createServer(async (request, response) => {
    if (request.method === 'GET') return void response.end('{"data":[]}');
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const prompt = JSON.stringify(JSON.parse(body).messages);
    const job = jobIn(prompt);
    const [taskId, step] = ['task', 'step'].map((name) => `${request.headers[`x-sparc-${name}`]}`);
    const earlier = calls.filter((call) => call.taskId === taskId);
    const draw = [job, step, earlier.filter((call) => call.step === step).length];
    // The first jobs begin with one fault each, so that every seed has them all.
    const opening = earlier.length === 0 ? FAULTS[job] : undefined;
    const call: ModelCall = {
      number: calls.length,
      taskId: taskId!,
      step: step!,
      key: `${taskId} ${step} ${prompt}`,
      arrivedAt: Date.now(),
      fault: opening ?? (chance(...draw) < FAULT_RATE ? pick(FAULTS, 'fault', ...draw) : undefined),
      state: 'waiting',
    };
    calls.push(call);
    response.on('close', () => call.state === 'whole' || (call.state = 'broken'));
    // This call stays open until its task is canceled.
    if (kindOf(job) === 'canceled' && step === 'pseudocode') return;
    await answer(call, replyTo(call, job), response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return {
    calls,
    env: { SPARC_MODEL: 'openai-compatible:flaky', SPARC_MODEL_URL: url },
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
