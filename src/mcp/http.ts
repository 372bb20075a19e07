import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { ProtocolError, type Agent, type CallOrigin, type ResultStream } from '../a2a';
import { isSettled } from '../domain/task';
import type { TaskClient, ClientEvent } from './backend';
import { stateOf } from './report';
import { createMcpServer } from './tools';

/** The agent's own methods, so each call meets its caller's limits. */
function clientOf(agent: Agent, { caller, traceparent }: CallOrigin): TaskClient {
  const call = <Result>(method: string, params: object, more?: object): Promise<Result> => {
    // As JSON, so that what is undefined is absent, as it would be on the wire.
    const plain: unknown = JSON.parse(JSON.stringify(params));
    return agent.call(method, plain, { caller, traceparent, ...more }) as Promise<Result>;
  };

  async function* subscribe(id: string, more?: object): ResultStream['results'] {
    try {
      const stream = await call<ResultStream>('SubscribeToTask', { id }, more);
      try {
        yield* stream.results;
      } finally {
        stream.close();
      }
    } catch (error) {
      const hasEnded = error instanceof ProtocolError && error.reason === 'UNSUPPORTED_OPERATION';
      if (!hasEnded) throw error;
    }
  }

  return {
    send: (message, metadata) =>
      call('SendMessage', { message, metadata, configuration: { returnImmediately: true } }),
    get: (id) => call('GetTask', { id, historyLength: 0 }),
    cancel: (id) => call('CancelTask', { id }),
    async position(id) {
      for await (const event of subscribe(id)) return String(event.id);
      return undefined;
    },
    async follow(id, lastEventId, show, signal) {
      for await (const { result } of subscribe(id, { lastEventId, signal })) {
        const event = result as ClientEvent;
        show(event);
        if (event.task && isSettled(stateOf(event.task.status))) return;
      }
    },
  };
}

/**
 * Answers one POST of Streamable HTTP for a caller who has been admitted. There are no sessions:
 * a task's id is all the state, so any API process can take any request.
 */
export async function answerMcp(
  request: Request,
  parsedBody: unknown,
  agent: Agent,
  origin: CallOrigin,
): Promise<Response> {
  const client = clientOf(agent, origin);
  const server = createMcpServer({ use: (work) => work(client) }, agent.services.settings.version);
  const transport = new WebStandardStreamableHTTPServerTransport();
  await server.connect(transport);
  // That ends the wait, and never the task.
  request.signal.addEventListener('abort', () => void server.close(), { once: true });
  return transport.handleRequest(request, { parsedBody });
}
