import { UnsupportedMediaTypeException } from '@nestjs/common';
import type { AgentGateway } from './agent-gateway';

const A2A_JSON = 'application/a2a+json';

export interface FastifyParsers {
  hasContentTypeParser(type: string): boolean;
  addContentTypeParser(
    type: string,
    parse: (
      request: { method: string; url: string },
      body: unknown,
      done: (error: Error | null) => void,
    ) => void,
  ): unknown;
}

/** Fastify refuses a media type that has no parser. This one leaves the body for the agent to read. */
export function admitA2aBodies(fastify: FastifyParsers, gateway: AgentGateway): void {
  if (fastify.hasContentTypeParser(A2A_JSON)) return;
  fastify.addContentTypeParser(A2A_JSON, ({ method, url }, _body, done) =>
    done(gateway.serves(method, url) ? null : new UnsupportedMediaTypeException()),
  );
}
