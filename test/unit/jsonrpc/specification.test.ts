import { JsonRpcRouter } from '../../../src/jsonrpc';

// The exchanges of section 7 of the JSON-RPC 2.0 specification.
const call = (method, params, id?) => ({ jsonrpc: '2.0', method, params, id });
const result = (value, id) => ({ jsonrpc: '2.0', result: value, id });
const error = (code, message, id: unknown = null) => ({
  jsonrpc: '2.0',
  error: expect.objectContaining({ code, message }),
  id,
});
const INVALID = error(-32600, 'Invalid Request');
const UNPARSED = error(-32700, 'Parse error');

const EXAMPLES: [string, unknown, unknown, unknown[]?][] = [
  ['positional parameters', call('subtract', [42, 23], 1), result(19, 1)],
  ['positional parameters, swapped', call('subtract', [23, 42], 2), result(-19, 2)],
  ['named parameters', call('subtract', { subtrahend: 23, minuend: 42 }, 3), result(19, 3)],
  [
    'named parameters, swapped',
    call('subtract', { minuend: 42, subtrahend: 23 }, 4),
    result(19, 4),
  ],
  ['a notification', call('update', [1, 2, 3, 4, 5]), null, [[1, 2, 3, 4, 5]]],
  ['a notification of an unknown method', call('foobar', undefined), null],
  ['an unknown method', call('foobar', undefined, '1'), error(-32601, 'Method not found', '1')],
  ['invalid JSON', '{"jsonrpc": "2.0", "method": "foobar, "params": "bar", "baz]', UNPARSED],
  ['an invalid request', call(1, 'bar'), INVALID],
  [
    'a batch of invalid JSON',
    '[{"jsonrpc": "2.0", "method": "sum", "params": [1,2,4], "id": "1"}, {"jsonrpc": "2.0", "method"]',
    UNPARSED,
  ],
  ['an empty batch', [], INVALID],
  ['a batch of one invalid request', [1], [INVALID]],
  ['a batch of invalid requests', [1, 2, 3], [INVALID, INVALID, INVALID]],
  [
    'a mixed batch',
    [
      call('sum', [1, 2, 4], '1'),
      call('notify_hello', [7]),
      call('subtract', [42, 23], '2'),
      { foo: 'boo' },
      call('foo.get', { name: 'myself' }, '5'),
      call('get_data', undefined, '9'),
    ],
    [
      result(7, '1'),
      result(19, '2'),
      INVALID,
      error(-32601, 'Method not found', '5'),
      result(['hello', 5], '9'),
    ],
    [[7]],
  ],
  [
    'a batch of notifications',
    [call('notify_sum', [1, 2, 4]), call('notify_hello', [7])],
    null,
    [[1, 2, 4], [7]],
  ],
];

test.each(EXAMPLES.map(([name, ...rest]) => ({ name, rest })))(
  '$name is answered as the specification shows',
  async ({ rest: [request, expected, notifications = []] }) => {
    const notified: unknown[] = [];
    const router = new JsonRpcRouter()
      .register('subtract', (p: any) => (p.minuend ?? p[0]) - (p.subtrahend ?? p[1]))
      .register('sum', (numbers: any) => numbers.reduce((a, b) => a + b))
      .register('get_data', () => ['hello', 5]);
    for (const method of ['update', 'notify_hello', 'notify_sum']) {
      router.register(method, (params) => notified.push(params));
    }
    const text = typeof request === 'string' ? request : JSON.stringify(request);

    expect(await router.process(text)).toEqual(expected);
    expect(notified).toEqual(notifications);
    expect(await router.process(request)).toEqual(expected);
  },
);
