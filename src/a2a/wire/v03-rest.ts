import type { Part } from '../../domain/content';
import type { JsonObject } from '../../domain/json';
import { asObject, PROTO_FIELDS, protoRole, protoState, shapesOf, withFinal } from './shapes';
import type { Wire } from './wire';

function contentOf(part: Part): JsonObject {
  switch (part.kind) {
    case 'text':
      return { text: part.text };
    case 'data':
      return { data: { data: asObject(part.data) } };
    case 'file':
      return { file: { fileWithBytes: part.bytes, mimeType: part.mediaType } };
    case 'link':
      return { file: { fileWithUri: part.url, mimeType: part.mediaType } };
  }
}

const { task, body } = shapesOf({
  part: contentOf,
  message: ({ messageId, contextId, taskId, role, metadata, extensions }, content) => ({
    messageId,
    contextId,
    taskId,
    role: protoRole(role),
    content,
    metadata,
    extensions,
  }),
  state: (state) => (state === 'canceled' ? 'TASK_STATE_CANCELLED' : protoState(state)),
});

/** A2A 0.3 over REST. Its readers refuse fields that the 0.3 proto lacks, such as a file's name. */
export const WIRE_0_3_REST: Wire = {
  dialect: '0.3',
  form: '0.3-rest',
  task,
  update: (update) => ({ [PROTO_FIELDS[update.kind]]: withFinal(update, body(update)) }),
  webhook: ({ id, taskId, url, token, authentication }) => ({
    name: `tasks/${taskId}/pushNotificationConfigs/${id}`,
    pushNotificationConfig: { id, url, token, authentication },
  }),
};
