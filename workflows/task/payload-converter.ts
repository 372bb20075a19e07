import { DefaultPayloadConverter } from '@temporalio/common';

/**
 * The SDK decodes a signal before any handler sees it, and a payload that it cannot decode would
 * fail every later workflow task. Here it reads as no argument, which handlers ignore.
 */
class ForgivingConverter extends DefaultPayloadConverter {
  override fromPayload<T>(...args: Parameters<DefaultPayloadConverter['fromPayload']>): T {
    try {
      return super.fromPayload(...args) as T;
    } catch {
      return undefined as T;
    }
  }
}

export const payloadConverter = new ForgivingConverter();
