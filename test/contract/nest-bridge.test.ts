import { once } from 'node:events';
import { createServer, request, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { handleNodeRequest, type WebHandler } from '../../src/http/node-bridge';
import { eventually } from '../support/stack';

let server: Server;
afterEach(() => server.close().closeAllConnections());

async function serve(handler: WebHandler, parse?: (req: IncomingMessage) => Promise<unknown>) {
  server = createServer(async (req, res) =>
    handleNodeRequest(handler, req, res, { body: await parse?.(req) }),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const echo: WebHandler = async (web) => new Response(await web.text());

test('a client that stalls stops the source, and one that leaves cancels it', async () => {
  let [pulls, isCanceled] = [0, false];
  let signal!: AbortSignal;
  const url = await serve(async (web) => {
    signal = web.signal;
    const pull = (source: ReadableStreamDefaultController) =>
      ++pulls > 5000 ? source.close() : source.enqueue(new Uint8Array(65_536));
    return new Response(new ReadableStream({ pull, cancel: () => void (isCanceled = true) }));
  });
  const [response] = await once(request(url).end(), 'response');
  for (let before = -1; before !== pulls; await sleep(100)) before = pulls;
  expect(pulls).toBeLessThan(1000);
  expect(signal.aborted).toBe(false);
  response.destroy();
  await eventually(() => isCanceled && signal.aborted);
});

test('a body that the host has parsed arrives all the same', async () => {
  const url = await serve(echo, json);
  expect(await (await fetch(url, { method: 'POST', body: ' {"a": "é"}' })).json()).toEqual({
    a: 'é',
  });
});

test('a body that the host only claims to have parsed is read', async () => {
  const url = await serve(echo, async () => ({}));
  expect(await (await fetch(url, { method: 'POST', body: 'raw' })).text()).toBe('raw');
});

test('a body that fails midway is not passed off as whole', async () => {
  const pull = (source: ReadableStreamDefaultController) => source.error(new Error('lost'));
  const url = await serve(async () => new Response(new ReadableStream({ pull })));
  await expect(fetch(url).then((response) => response.text())).rejects.toThrow();
});

test('a Host header cannot choose the path, and a malformed one is a 400', async () => {
  const url = await serve(async (web) => Response.json(web.url));
  const get = async (host: string) =>
    (await once(request(`${url}//a?b`, { headers: { host } }).end(), 'response'))[0];
  expect(await json(await get('localhost/health?'))).toBe('http://localhost//a?b');
  expect((await get('not a host')).statusCode).toBe(400);
});
