import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface ReceivedPost {
  path: string;
  headers: IncomingHttpHeaders;
  body: any;
  /** Undefined while the request is left hanging. */
  status?: number;
}

export interface WebhookReceiver {
  url: string;
  port: number;
  posts: ReceivedPost[];
  /** The status to answer with. Undefined leaves the response to the function. */
  answer: (post: ReceivedPost, response: ServerResponse) => number | undefined;
  /** The posts that were answered with 200. */
  accepted(): ReceivedPost[];
  close(): Promise<void>;
}

export async function startWebhookReceiver(): Promise<WebhookReceiver> {
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const { url: path = '', headers } = request;
    const post: ReceivedPost = { path, headers, body: JSON.parse(body) };
    receiver.posts.push(post);
    post.status = receiver.answer(post, response);
    if (post.status) response.writeHead(post.status).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const receiver: WebhookReceiver = {
    url: `http://127.0.0.1:${port}`,
    port,
    posts: [],
    answer: () => 200,
    accepted: () => receiver.posts.filter((post) => post.status === 200),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
  return receiver;
}
