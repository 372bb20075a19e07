import type { Writable } from 'node:stream';
import { isObject } from '../a2a/json-text';
import { JsonRpcErrorCode, type JsonRpcErrorObject } from '../jsonrpc';
import { linesOf } from './stdio-lines';

const MAX_LINE_BYTES = 64 * 1024 * 1024;
/** Past this many unfinished lines, input waits. */
const MAX_RUNNING = 512;
/** These may wait as long as a task runs, and a later line may be what ends the wait. */
const MAY_BLOCK: unknown[] = ['SendMessage', 'message/send', 'batchtools/execute'];

/** Gives the JSON-RPC responses to one line: none, one, or one for each event of a stream. */
export type AnswerLine = (line: Buffer) => AsyncIterable<unknown>;

export interface StdioOptions {
  input: AsyncIterable<Buffer>;
  output: Writable;
  answer: AnswerLine;
  /** Words an exception of `answer` for the caller. */
  explain: (error: unknown) => JsonRpcErrorObject;
  maxLineBytes?: number;
}

/** The id and method of each call in a line. A line that is not JSON counts as one call with no known id. */
function callsIn(line: Buffer): { calls: { id?: unknown; method?: unknown }[]; isBatch: boolean } {
  try {
    const body: unknown = JSON.parse(line.toString().trim());
    const calls = [body].flat().map((call) => (isObject(call) ? call : { id: null }));
    return { calls: calls.map(({ id, method }) => ({ id, method })), isBatch: Array.isArray(body) };
  } catch {
    return { calls: [{ id: null }], isBatch: false };
  }
}

/**
 * JSON-RPC as one JSON text a line. A line starts once the one before has its first answer, unless that
 * one may block. Resolves when input has ended and all is answered, or when output is closed.
 */
export async function serveStdio(options: StdioOptions): Promise<void> {
  const { input, output, answer, explain, maxLineBytes = MAX_LINE_BYTES } = options;
  const running = new Set<Promise<void>>();
  const closed = new Promise((resolve) => output.once('error', resolve).once('close', resolve));
  // Waiting for each write is the backpressure.
  const write = (response: unknown): Promise<unknown> =>
    new Promise((resolve) => output.write(`${JSON.stringify(response)}\n`, resolve));

  async function run(line: Buffer, letNextStart: () => void): Promise<void> {
    const { calls, isBatch } = callsIn(line);
    if (calls.some(({ method }) => MAY_BLOCK.includes(method))) letNextStart();
    try {
      for await (const response of answer(line)) {
        await write(response);
        letNextStart();
      }
    } catch (thrown) {
      const error = explain(thrown);
      const failures = calls.flatMap(({ id }) =>
        id === undefined ? [] : [{ jsonrpc: '2.0', id, error }],
      );
      if (failures.length > 0) await write(isBatch ? failures : failures[0]);
    }
    letNextStart();
  }

  async function readAll(): Promise<void> {
    for await (const line of linesOf(input, maxLineBytes)) {
      if (line === 'too long') {
        const message = `The line is too long: the size limit is ${maxLineBytes} bytes.`;
        const error = { code: JsonRpcErrorCode.InvalidRequest, message };
        await write({ jsonrpc: '2.0', id: null, error });
        continue;
      }
      if (running.size >= MAX_RUNNING) await Promise.race(running);
      await new Promise<void>((letNextStart) => {
        const done: Promise<void> = run(line, letNextStart).then(() => void running.delete(done));
        running.add(done);
      });
    }
    await Promise.all(running);
  }

  await Promise.race([readAll(), closed]);
}
