import { randomUUID } from 'node:crypto';
import { SendMessageRequest, TaskState } from '@a2a-js/sdk';
import * as v10 from '@a2a-js/sdk/client';
import * as v03 from 'a2a-sdk-0.3/client';
import { REQUESTS, type Conversation, type Seen } from './conversation';

export type Binding = 'JSONRPC' | 'HTTP+JSON';

/** Where the two official JavaScript clients differ. */
interface Peer {
  stream(text: string, contextId?: string): AsyncIterable<any>;
  get(id: string): Promise<any>;
  cancel(id: string): Promise<any>;
  stateOf(status: any): string;
  contentOf(part: any): unknown;
}

async function* payloadsOf(events: AsyncIterable<any>) {
  for await (const event of events) yield event.payload.value;
}

async function peerV10(url: string, binding: Binding): Promise<Peer> {
  const { ClientFactory, ClientFactoryOptions: Options } = v10;
  const options = Options.createFrom(Options.default, { preferredTransports: [binding] });
  const client = await new ClientFactory(options).createFromUrl(url);
  return {
    stream(text, contextId) {
      const message = { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text }], contextId };
      return payloadsOf(client.sendMessageStream(SendMessageRequest.fromJSON({ message })));
    },
    get: (id) => client.getTask({ id, tenant: '' }),
    cancel: (id) => client.cancelTask({ id, tenant: '', metadata: {} }),
    stateOf: ({ state }) => TaskState[state]!.replace('TASK_STATE_', '').toLowerCase(),
    contentOf: (part) => part.content.value,
  };
}

async function peerV03(url: string, binding: Binding): Promise<Peer> {
  const { ClientFactory, ClientFactoryOptions: Options } = v03;
  const options = Options.createFrom(Options.default, { preferredTransports: [binding] });
  const client = await new ClientFactory(options).createFromUrl(url);
  return {
    stream: (text, contextId) =>
      client.sendMessageStream({
        message: {
          kind: 'message',
          messageId: randomUUID(),
          role: 'user',
          parts: [{ kind: 'text', text }],
          contextId,
        },
      }),
    get: (id) => client.getTask({ id }),
    cancel: (id) => client.cancelTask({ id }),
    stateOf: ({ state }) => state,
    contentOf: (part) => part.text ?? part.data,
  };
}

function keep(peer: Peer, files: Seen['streamed'], artifact: any, append = false) {
  const contents = artifact.parts.map(peer.contentOf);
  const id = artifact.artifactId;
  const isText = contents.every((content: unknown) => typeof content === 'string');
  files[id] = isText ? (append ? files[id] : '') + contents.join('') : contents[0];
}

async function follow(peer: Peer, text: string, contextId?: string): Promise<Seen> {
  const seen: Seen = { id: '', contextId: '', states: [], streamed: {}, stored: {} };
  for await (const event of peer.stream(text, contextId)) {
    if (event.id) Object.assign(seen, { id: event.id, contextId: event.contextId });
    if (event.artifact) keep(peer, seen.streamed, event.artifact, event.append);
    if (event.status) seen.states.push(peer.stateOf(event.status));
    if (text === REQUESTS.endless && seen.states.at(-1) === 'working') {
      seen.canceled ??= peer.stateOf((await peer.cancel(seen.id)).status);
    }
  }
  for (const artifact of (await peer.get(seen.id)).artifacts ?? []) {
    keep(peer, seen.stored, artifact);
  }
  return seen;
}

export async function converse(version: '1.0' | '0.3', url: string, binding: Binding) {
  const peer = await (version === '1.0' ? peerV10 : peerV03)(url, binding);
  const first = await follow(peer, REQUESTS.first);
  const followUp = await follow(peer, REQUESTS.followUp, first.contextId);
  return { first, followUp, endless: await follow(peer, REQUESTS.endless) } satisfies Conversation;
}
