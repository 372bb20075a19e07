import type { Part } from '../../domain/content';
import type { JsonObject } from '../../domain/json';
import { PROTO_FIELDS, protoRole, protoState, shapesOf } from './shapes';
import type { Wire } from './wire';

function contentOf(part: Part): JsonObject {
  switch (part.kind) {
    case 'text':
      return { text: part.text };
    case 'data':
      return { data: part.data };
    case 'file':
      return { raw: part.bytes };
    case 'link':
      return { url: part.url };
  }
}

const { task, body } = shapesOf({
  // In Node 20, fields after a spread cost many times as much as `Object.assign`.
  part: (part) =>
    Object.assign(contentOf(part), {
      filename: part.filename,
      mediaType: part.mediaType,
      metadata: part.metadata,
    }),
  message: (message, parts) => ({ ...message, role: protoRole(message.role), parts }),
  state: protoState,
});

/** A2A 1.0, in both bindings. */
export const WIRE_1_0: Wire = {
  dialect: '1.0',
  form: '1.0',
  task,
  update: (update) => ({ [PROTO_FIELDS[update.kind]]: body(update) }),
  webhook: ({ id, taskId, url, token, authentication }) => ({
    id,
    taskId,
    url,
    token,
    authentication: authentication && {
      scheme: authentication.schemes[0],
      credentials: authentication.credentials,
    },
  }),
};
