import type { Part } from '../../domain/content';
import type { JsonObject } from '../../domain/json';
import { asObject, shapesOf, withFinal } from './shapes';
import type { Wire } from './wire';

const KINDS = {
  task: 'task',
  message: 'message',
  status: 'status-update',
  artifact: 'artifact-update',
} as const;

function contentOf(part: Part): JsonObject {
  const header = { name: part.filename, mimeType: part.mediaType };
  switch (part.kind) {
    case 'text':
      return { kind: 'text', text: part.text };
    case 'data':
      return { kind: 'data', data: asObject(part.data) };
    case 'file':
      return { kind: 'file', file: { ...header, bytes: part.bytes } };
    case 'link':
      return { kind: 'file', file: { ...header, uri: part.url } };
  }
}

const { task, body } = shapesOf({
  part: (part) => Object.assign(contentOf(part), { metadata: part.metadata }),
  message: (message, parts) => ({ kind: 'message', ...message, parts }),
  state: (state) => state,
});

/** A2A 0.3 over JSON-RPC. */
export const WIRE_0_3: Wire = {
  dialect: '0.3',
  form: '0.3',
  task: (shown) => ({ kind: 'task', ...task(shown) }),
  update: (update) => ({ kind: KINDS[update.kind], ...withFinal(update, body(update)) }),
  webhook: ({ id, taskId, url, token, authentication }) => ({
    taskId,
    pushNotificationConfig: { id, url, token, authentication },
  }),
};
