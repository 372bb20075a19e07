import type { ServerResponse } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { createModel, type ModelSettings } from '../../../src/model';
import { serve } from '../../support/mock-hub';
import { failureOf, request, silent, until } from './fixtures';

const KEY = 'sk-secret-0123456789';
type Answer = (response: ServerResponse, body: any) => void;

const chunk = (delta: object, finish_reason: string | null = null) => ({
  id: 'c',
  choices: [{ index: 0, delta, finish_reason }],
});
const chatWire = {
  path: '/v1/chat/completions',
  keyHeader: { authorization: `Bearer ${KEY}` },
  start: [chunk({ role: 'assistant', content: '' })],
  text: (content: string) => chunk({ content }),
  end: (cutOff = false) => [
    chunk({}, cutOff ? 'length' : 'stop'),
    { id: 'c', choices: [], usage: { prompt_tokens: 11, completion_tokens: 7 } },
    '[DONE]',
  ],
  overloaded: { error: { message: 'Overloaded', type: 'server_error' } },
  error: (type: string, message: string) => ({ error: { message, type, code: type } }),
};
const messagesWire = {
  path: '/v1/messages',
  keyHeader: { 'x-api-key': KEY },
  start: [
    { type: 'message_start', message: { id: 'm', usage: { input_tokens: 11, output_tokens: 1 } } },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    { type: 'ping' },
  ],
  text: (text: string) => ({
    type: 'content_block_delta',
    index: 0,
    delta: { type: 'text_delta', text },
  }),
  end: (cutOff = false) => [
    { type: 'content_block_stop', index: 0 },
    {
      type: 'message_delta',
      delta: { stop_reason: cutOff ? 'max_tokens' : 'end_turn' },
      usage: { output_tokens: 7 },
    },
    { type: 'message_stop' },
  ],
  overloaded: { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } },
  error: (type: string, message: string) => ({ type: 'error', error: { type, message } }),
};

const stream =
  (events: any[], then: 'end' | 'hang' = 'end'): Answer =>
  (response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of events) {
      if (event.type) response.write(`event: ${event.type}\n`);
      response.write(`data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
    }
    if (then === 'end') response.end();
  };
const json =
  (status: number, body: object, headers = {}): Answer =>
  (response) =>
    response
      .writeHead(status, { 'content-type': 'application/json', ...headers })
      .end(JSON.stringify(body));

const cleanUps: (() => unknown)[] = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

async function setUp(name: string, answer: Answer, settings: Partial<ModelSettings> = {}) {
  const calls: any[] = [];
  const server = await serve(async (incoming, response) => {
    const sent = await readText(incoming).catch(() => undefined);
    if (sent === undefined) return;
    const body = JSON.parse(sent || '{}');
    calls.push({
      method: incoming.method,
      path: incoming.url,
      headers: incoming.headers,
      body,
      response,
    });
    answer(response, body);
  });
  const bare = { key: KEY, baseUrl: server.url };
  const url = `${server.url}/v1`;
  const access = {
    anthropic: bare,
    ollama: bare,
    openai: { key: KEY, baseUrl: url },
    url,
    key: KEY,
  };
  const model = createModel({ name, cacheDir: '', ...access, ...settings }, silent);
  cleanUps.push(server.close, () => model.close());
  return { model, calls, server };
}

describe.each([
  ['anthropic:claude-sonnet-4-5', messagesWire, 'ANTHROPIC_API_KEY'],
  ['openai:gpt-4o', chatWire, 'OPENAI_API_KEY'],
  ['ollama:coder', chatWire, 'OLLAMA_API_KEY'],
  ['openai-compatible:coder', chatWire, 'SPARC_MODEL_KEY'],
])('%s', (name, wire, keyVariable) => {
  const opening = [...wire.start, wire.text('one ')];
  const whole = stream([...opening, wire.text('two'), ...wire.end()]);

  test('streams its reply and counts, under the task and step', async () => {
    const { model, calls } = await setUp(name, whole);
    const pieces: string[] = [];
    const reply = await model.generate(request(), { onText: (text) => pieces.push(text) });

    expect(pieces).toEqual(['one ', 'two']);
    expect(reply).toMatchObject({
      text: 'one two',
      cutOff: false,
      inputTokens: 11,
      outputTokens: 7,
    });
    expect(calls).toMatchObject([
      {
        path: wire.path,
        headers: { 'x-sparc-task': 'task-1', 'x-sparc-step': 'green', ...wire.keyHeader },
        body: { model: name.split(':')[1], stream: true, max_tokens: 100, temperature: 0.5 },
      },
    ]);
    expect(JSON.stringify(calls[0].body)).toMatch(/You write code\..*Write add/);
    expect(await model.prepare()).toMatchObject({ name, takesPrefix: false });
  });

  test('a cut-off reply is not taken for a whole one', async () => {
    const { model } = await setUp(name, stream([...opening, ...wire.end(true)]));
    expect(await model.generate(request())).toMatchObject({ text: 'one ', cutOff: true });
  });

  test.each([429, 500, 529])(
    'a %i is left to the caller to retry, with its wait',
    async (status) => {
      const { model, calls } = await setUp(
        name,
        json(status, wire.error('busy', 'Later'), { 'retry-after': '3' }),
      );
      expect(await failureOf(model.generate(request()))).toMatchObject({
        name: 'ModelBusyError',
        retryAfterMs: 3000,
      });
      expect(calls).toHaveLength(1);
    },
  );

  test.each([
    [401, 'authentication_error', `Bad key ${KEY}`, keyVariable],
    [403, 'permission_error', `${KEY} may not`, keyVariable],
    [404, 'not_found_error', 'model: x', 'Check SPARC_MODEL'],
    [
      400,
      'invalid_request_error',
      'prompt is too long: 9 tokens > 8 maximum',
      'SPARC_MODEL_CONTEXT',
    ],
    [400, 'context_length_exceeded', 'Reduce the length of the messages.', 'SPARC_MODEL_CONTEXT'],
    [429, 'insufficient_quota', 'You exceeded your current quota', 'Add credit'],
    [400, 'invalid_request_error', 'Your credit balance is too low', 'Add credit'],
  ])('%i %s is final, names the cure and hides the key', async (status, type, message, cure) => {
    const { model } = await setUp(name, json(status, wire.error(type, message)));
    const error = await failureOf(model.generate(request()));
    expect(error).toMatchObject({ name: 'PermanentError', message: expect.stringContaining(cure) });
    expect(inspect(error, { depth: 9 })).not.toContain(KEY);
  });

  test.each([
    ['ends early', stream(opening)],
    ['carries an error', stream([...opening, wire.overloaded])],
    ['is no stream', (response) => response.end('<html>Sign in</html>')],
    ['stalls', stream(opening, 'hang')],
    ['never starts', () => undefined],
  ] as [string, Answer][])('a reply that %s is worth a retry', async (_, answer) => {
    const { model } = await setUp(name, answer, { stallMs: 150 });
    expect(await failureOf(model.generate(request()))).toMatchObject({ name: 'ModelBusyError' });
  });

  test('a dropped connection is worth a retry', async () => {
    const { model, calls } = await setUp(name, stream(opening, 'hang'));
    const reply = model.generate(request(), { onText: () => calls[0].response.destroy() });
    expect(await failureOf(reply)).toMatchObject({ name: 'ModelBusyError' });
  });

  test('an abort leaves no connection open', async () => {
    const { model, calls } = await setUp(name, stream(opening, 'hang'));
    const stop = new AbortController();
    const reason = new Error('canceled');
    const reply = model.generate(request(), {
      signal: stop.signal,
      onText: () => stop.abort(reason),
    });
    expect(await failureOf(reply)).toBe(reason);
    await until(() => calls[0].response.destroyed);
  });

  test('a model that refuses a temperature still works, and is not sent one again', async () => {
    const refusal = json(
      400,
      wire.error('invalid_request_error', "'temperature' is not supported"),
    );
    const { model, calls } = await setUp(name, (response, body) =>
      ('temperature' in body ? refusal : whole)(response, body),
    );
    await model.generate(request());
    expect((await model.generate(request())).text).toBe('one two');
    expect(calls).toHaveLength(3);
  });

  test('a redirect does not carry the key elsewhere', async () => {
    const other = await setUp(name, whole);
    const { model } = await setUp(name, json(307, {}, { location: other.server.url + wire.path }));
    expect(await failureOf(model.generate(request()))).toMatchObject({ name: 'PermanentError' });
    expect(other.calls).toEqual([]);
  });

  test('health notices a bad key without a paid call', async () => {
    const good = await setUp(name, json(200, { data: [{ id: 'coder:latest' }] }));
    const bad = await setUp(name, json(401, {}));
    expect((await good.model.health()).ok).toBe(true);
    expect(good.calls).toMatchObject([
      { method: 'GET', path: '/v1/models', headers: wire.keyHeader },
    ]);
    expect(await bad.model.health()).toEqual({
      ok: false,
      detail: expect.stringContaining(keyVariable),
    });
  });
});

const done = stream([chatWire.text('12345678'), chunk({}, 'stop'), '[DONE]']);

test('a server that gives no usage does not escape the budget', async () => {
  const { model } = await setUp('openai-compatible:m', done);
  expect(await model.generate(request())).toMatchObject({ inputTokens: 8, outputTokens: 2 });
});

test('a model that spends its tokens on reasoning gets room to answer', async () => {
  const thinksOnly = stream(chatWire.end(true));
  const { model, calls } = await setUp('openai:o3', (response, body) =>
    (body.max_completion_tokens > 100 ? done : thinksOnly)(response, body),
  );
  expect(await model.generate(request())).toMatchObject({ text: '12345678', outputTokens: 7 + 2 });
  await model.generate(request());
  expect(calls.map(({ body }) => body.max_completion_tokens)).toEqual([100, 16_100, 16_100]);
});

test('a gateway that wants max_completion_tokens keeps its limit', async () => {
  const refusal = json(
    400,
    chatWire.error('unsupported_parameter', "Use 'max_completion_tokens' instead."),
  );
  const { model, calls } = await setUp('openai-compatible:m', (response, body) =>
    ('max_tokens' in body ? refusal : done)(response, body),
  );
  await model.generate(request());
  expect(calls[1].body.max_completion_tokens).toBe(100);
});

test('a prompt far past the context is refused before a server can truncate it', async () => {
  const { model, calls } = await setUp('ollama:m', done, { contextTokens: 100 });
  await expect(model.generate(request({ prompt: 'word '.repeat(200) }))).rejects.toThrow(
    'too long',
  );
  expect(calls).toEqual([]);
});

test('a server that is down is unhealthy and worth a retry', async () => {
  const { model, server } = await setUp('ollama:m', done);
  await server.close();
  const message = expect.stringMatching(/ECONNREFUSED.*OLLAMA_HOST/);
  expect(await failureOf(model.generate(request()))).toMatchObject({
    name: 'ModelBusyError',
    message,
  });
  expect(await model.health()).toEqual({ ok: false, detail: message });
});

test('a model that Ollama has not pulled is unhealthy', async () => {
  const { model } = await setUp('ollama:m', json(200, { data: null }));
  expect(await model.health()).toEqual({
    ok: false,
    detail: expect.stringContaining('ollama pull m'),
  });
});

test.each([
  ['anthropic:m', { anthropic: {} }, 'ANTHROPIC_API_KEY'],
  ['openai-compatible:m', { url: undefined }, 'SPARC_MODEL_URL'],
  ['openai-compatible:m', { url: `http://me:${KEY}@127.0.0.1/v1` }, 'SPARC_MODEL_URL'],
  ['openai-compatible:m', { key: `${KEY}\nmore` }, 'SPARC_MODEL_KEY'],
])('%s with %j names %s', async (name, settings, variable) => {
  const { model } = await setUp(name, done, settings);
  const error = await failureOf(model.prepare());
  expect(error).toMatchObject({
    name: 'PermanentError',
    message: expect.stringContaining(variable),
  });
  expect(error.message).not.toContain(KEY);
});
