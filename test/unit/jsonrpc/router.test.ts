import fc from 'fast-check';
import { JsonRpcError, JsonRpcRouter } from '../../../src/jsonrpc';

const request = (fields = {}) => ({ jsonrpc: '2.0', id: 1, method: 'run', ...fields });
const routerOf = (handler, options?): any => new JsonRpcRouter(options).register('run', handler);
const echo = (params) => params;
const throwing = (error) => () => Promise.reject(error);
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

afterEach(() => jest.restoreAllMocks());

describe('envelopes', () => {
  test.each([0, null, '', -1.5])('the id %j is not taken for a notification', async (id) => {
    const response = await routerOf(() => 'ok').dispatch(request({ id }));
    expect(response).toStrictEqual({ jsonrpc: '2.0', id, result: 'ok' });
  });

  test.each([
    [{ jsonrpc: '1.0' }, 1, 'jsonrpc'],
    [{ jsonrpc: 2, id: 0 }, 0, 'jsonrpc'],
    [{ method: undefined }, 1, 'method'],
    [{ params: null }, 1, 'params'],
    [{ params: 'text' }, 1, 'params'],
    [{ id: {} }, null, 'id'],
    [{ id: true }, null, 'id'],
    [{ id: Infinity }, null, 'id'],
  ])('%j runs nothing, and the error names the member', async (fields, id, member) => {
    const handler = jest.fn();
    expect(await routerOf(handler).dispatch(request(fields))).toMatchObject({
      id,
      error: { code: -32600, data: { reason: expect.stringContaining(`"${member}"`) } },
    });
    expect(handler).not.toHaveBeenCalled();
  });

  test.each(['constructor', '__proto__', 'toString', 'RUN', ''])(
    '%j is not found',
    async (method) => {
      const response = await routerOf(echo).dispatch(request({ method }));
      expect(response).toMatchObject({ id: 1, error: { code: -32601 } });
    },
  );

  test('a BOM is no parse error', async () => {
    const response = await routerOf(() => 1).process(`\uFEFF${JSON.stringify(request())}`);
    expect(response.result).toBe(1);
  });

  test('a batch within a batch is not run', async () => {
    expect(await routerOf(echo).process([[request()]])).toMatchObject([
      { id: null, error: { code: -32600 } },
    ]);
  });
});

describe('handlers', () => {
  test('a name cannot be taken twice, or from the reserved ones', () => {
    expect(() => routerOf(echo).register('run', echo)).toThrow('already registered');
    expect(() => routerOf(echo).register('rpc.discover', echo)).toThrow('reserves');
  });

  test.each([[0], [false], [''], [null], [new Map()]])('the result %p is untouched', async (v) => {
    expect((await routerOf(() => v).dispatch(request())).result).toBe(v);
  });

  test('no result does not drop the member', async () => {
    expect((await routerOf(() => undefined).dispatch(request())).result).toBeNull();
  });

  test('a handler learns its context and how it was called', async () => {
    const handler = jest.fn();
    await routerOf(handler).process(request({ params: [1] }), 'ann');
    await routerOf(handler).process([request({ id: undefined })], 'bob');
    expect(handler.mock.calls).toEqual([
      [[1], 'ann', { id: 1, method: 'run', inBatch: false, isNotification: false }],
      [undefined, 'bob', { id: null, method: 'run', inBatch: true, isNotification: true }],
    ]);
  });

  test('a slow call neither blocks nor reorders its batch', async () => {
    let release;
    const router = routerOf(() => new Promise((resolve) => (release = resolve)));
    router.register('release', () => release('slow'));
    const batch = [request(), request({ id: 2, method: 'release' })];
    expect(await router.dispatchBatch(batch)).toMatchObject([{ result: 'slow' }, { id: 2 }]);
  });
});

describe('exceptions', () => {
  const fields = [{ field: 'size', message: 'must be positive' }];

  test.each([
    [new JsonRpcError(-32001, 'Gone'), { code: -32001, message: 'Gone' }],
    [new JsonRpcError(7, 'Odd', 0), { code: 7, message: 'Odd', data: 0 }],
    [
      JsonRpcError.invalidParams(fields),
      { code: -32602, message: 'Invalid params', data: { fields } },
    ],
  ])('%s reaches the caller whole', async (thrown, error) => {
    const response = await routerOf(throwing(thrown)).dispatch(request());
    expect(response).toStrictEqual({ jsonrpc: '2.0', id: 1, error });
  });

  test.each([new Error('secret'), 'secret', { code: -32001, message: 'secret' }, undefined])(
    '%p reaches the log and not the caller',
    async (error) => {
      const logError = jest.fn();
      const response = await routerOf(throwing(error), { logError }).dispatch(request());
      expect(response).toMatchObject({ id: 1, error: { code: -32603 } });
      expect(JSON.stringify(response)).not.toContain('secret');
      const { reference } = response.error.data;
      expect(logError.mock.calls).toEqual([[{ error, method: 'run', reference }]]);
    },
  );

  test('a failed notification is logged and not answered', async () => {
    const log = jest.spyOn(console, 'error').mockImplementation();
    expect(await routerOf(throwing('oops')).dispatch(request({ id: undefined }))).toBeNull();
    expect(log.mock.calls[0]).toContain('oops');
  });

  test('a broken logger loses neither the answer nor the log line', async () => {
    const log = jest.spyOn(console, 'error').mockImplementation();
    const fail = () => JSON.parse('{');
    const response = await routerOf(fail, { logError: fail }).dispatch(request());
    expect(log.mock.calls[0]).toContain(response.error.data.reference);
  });
});

describe('limits', () => {
  test('a batch past the limit runs nothing', async () => {
    const handler = jest.fn();
    const router = routerOf(handler, { maxBatchSize: 2 });
    const batch = [request(), request(), request()];
    const refusal = await router.process(batch);
    expect(refusal.error.data.reason).toContain('limit is 2');
    expect(await router.dispatchBatch(batch)).toEqual([refusal]);
    expect(handler).not.toHaveBeenCalled();
    expect(await router.process(batch.slice(1))).toHaveLength(2);
  });

  test.each([[[]], [{}]])('dispatchBatch(%j) is one invalid request', async (batch) => {
    expect(await routerOf(echo).dispatchBatch(batch)).toMatchObject([{ error: { code: -32600 } }]);
  });

  test.each([
    [63, {}, undefined],
    [64, {}, -32600],
    [100_000, {}, -32600],
    [3, { maxDepth: 3 }, -32600],
  ])('params %i deep with %j give the error %p', async (depth, options, code) => {
    const text = `{"jsonrpc": "2.0", "id": 1, "method": "run", "params": ${nested(depth)}}`;
    const response = await routerOf(() => 1, options).process(text);
    expect([response.id, response.error?.code]).toEqual([1, code]);
  });
});

describe('arbitrary input', () => {
  const json = fc.jsonValue({ maxDepth: 3 });
  const mostly = (usual) =>
    fc.oneof({ weight: 4, arbitrary: usual }, { weight: 1, arbitrary: json });
  const nearRequest = fc.record(
    {
      jsonrpc: mostly(fc.constant('2.0')),
      method: mostly(fc.constant('run')),
      id: mostly(fc.integer()),
      params: json,
    },
    { requiredKeys: ['jsonrpc', 'method'] },
  );
  const settings = { seed: 2010, numRuns: 400 };

  test('nothing makes the router throw or give a malformed response', () =>
    fc.assert(
      fc.asyncProperty(fc.oneof(json, fc.string(), nearRequest), async (input) => {
        const answer = await routerOf(echo).process(input);
        for (const response of answer === null ? [] : [answer].flat()) {
          expect(Object.keys(response).join()).toMatch(/^jsonrpc,id,(result|error)$/);
          expect([undefined, -32700, -32600, -32601]).toContain(response.error?.code);
        }
      }),
      settings,
    ));

  test('a batch answers just as its calls would alone', () =>
    fc.assert(
      fc.asyncProperty(fc.array(mostly(nearRequest), { minLength: 1 }), async (batch) => {
        const router = routerOf(echo);
        const alone = await Promise.all(batch.map((one) => router.dispatch(one)));
        expect(await router.dispatchBatch(batch)).toEqual(alone.filter(Boolean));
      }),
      settings,
    ));
});
