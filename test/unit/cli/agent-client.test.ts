import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { AgentClient } from '../../../src/cli/client/agent-client';
import { agentUrl, remoteEndpoint } from '../../../src/cli/client/endpoint';

type Step = (response: ServerResponse) => void;

let server: Server;
afterEach(() => void server?.close());

/** A server that meets its first request with the first step, and so on. */
async function clientOf(steps: Step[], patienceMs = 5000) {
  const requests: IncomingMessage[] = [];
  server = createServer((request, response) => {
    request.resume().on('end', () => steps[requests.push(request) - 1]!(response));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = remoteEndpoint(`127.0.0.1:${(server.address() as AddressInfo).port}`);
  const client = new AgentClient(endpoint, { apiKey: 'secret', patienceMs, onNotice: () => {} });
  return { client, requests };
}

const answer =
  (body: object, status = 200): Step =>
  (response) =>
    response.writeHead(status).end(JSON.stringify(body));
const task = (state: string) => answer({ result: { id: 't', status: { state } } });
const cut: Step = (response) => response.destroy();
const event = (id: number, state = 'WORKING') =>
  `id: ${id}\r\ndata: {"result":{"statusUpdate":{"status":{"state":"TASK_STATE_${state}","timestamp":"${id}"}}}}\r\n\r\n`;
const stream =
  (text: string, end: Step = (response) => response.end()): Step =>
  (response) =>
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .write(text, () => end(response));

test('a stream cut in mid-event, refused, then closed early loses and repeats nothing', async () => {
  const { client, requests } = await clientOf([
    stream(`: ping\n\n${event(1)}${event(2).slice(0, 30)}`, cut),
    answer({}, 503),
    stream(event(2)),
    task('TASK_STATE_WORKING'),
    stream(event(3, 'COMPLETED')),
  ]);
  const seen: unknown[] = [];
  await client.follow('t', '0', ({ statusUpdate }) => seen.push(statusUpdate?.status.timestamp));
  expect(seen).toEqual(['1', '2', '3']);
  expect(requests.map(({ headers }) => headers['last-event-id'])).toEqual([
    '0',
    '1',
    '1',
    undefined,
    '2',
  ]);
});

test('a task that ended just before the subscription is not an error', async () => {
  const ended = answer({ error: { code: -32004, message: 'ended' } });
  const { client } = await clientOf([ended, task('TASK_STATE_FAILED')]);
  await expect(client.follow('t', undefined, () => {})).resolves.toBeUndefined();
});

test('a retry that may have arrived is not sent twice', async () => {
  const { client, requests } = await clientOf([task('TASK_STATE_FAILED'), cut]);
  await client.get('t');
  await expect(client.retry({ taskId: 't' })).rejects.toThrow('the connection was cut');
  expect(requests).toHaveLength(2);
});

test('a server that stays away is given up, and one that never answered is not waited for', async () => {
  const { client } = await clientOf([task('TASK_STATE_WORKING')], 200);
  await client.get('t');
  const url = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  await once(server.close(), 'close');
  await expect(client.get('t')).rejects.toThrow('nothing is listening there');

  const onNotice = jest.fn();
  const fresh = new AgentClient(remoteEndpoint(url), { patienceMs: 5000, onNotice });
  await expect(fresh.get('t')).rejects.toThrow('nothing is listening there');
  expect(onNotice).not.toHaveBeenCalled();
});

const violation = { fieldViolations: [{ field: 'skill', description: 'is unknown' }] };

test.each<[string, Step]>([
  ['refused the key. Check --key', answer({}, 401)],
  [
    'did not answer as an A2A agent (HTTP 404)',
    (response) => response.writeHead(404).end('<html>'),
  ],
  ['redirects to /new', (response) => response.writeHead(307, { location: '/new' }).end()],
  [
    'Invalid\n  skill: is unknown',
    answer({ error: { code: 1, message: 'Invalid', data: [violation] } }),
  ],
])('a refusal names its cause: %j', async (message, step) => {
  const { client } = await clientOf([step]);
  await expect(client.get('t')).rejects.toThrow(message);
});

test('an address is taken as people paste it', () => {
  expect(agentUrl(' localhost:3000 ')).toBe('http://localhost:3000/');
  expect(agentUrl('HTTPS://a.example/x/.well-known/agent-card.json')).toBe('https://a.example/x/');
  expect(() => agentUrl('ftp://a.example')).toThrow('such as http://');
  expect(() => agentUrl('http://me:secret@a.example')).toThrow('Give the key with --key');
});
