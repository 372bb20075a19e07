export const FAILURE_PREFIX = 'Task processing failed: ';

const MAX_CAUSE_LENGTH = 2_000;
const STACK_FRAME = /^\s+at .*(?::\d+|<anonymous>|index \d+)\)?\s*$/;
// An absolute path of two or more segments that is not part of a URL or of a relative path.
const HOST_PATH =
  /(?<![^\s'"`([=,])(?:file:\/\/\/?)?(?:[A-Za-z]:)?(?:[/\\][\p{L}\d_.@+~%-]+){2,}/gu;

/** An error's message as one short line, with no stack. */
export function shortCause(message: string): string {
  const line = message
    .slice(0, MAX_CAUSE_LENGTH)
    .split('\n')
    .filter((part) => !STACK_FRAME.test(part))
    .join(' ')
    .replace(/[\s\p{Cc}\p{Cs}]+/gu, ' ')
    .trim();
  return message.length > MAX_CAUSE_LENGTH ? `${line}…` : line;
}

/** Like `shortCause`, for an error from outside a workflow, which may name the host's folders. */
export function readableCause(message: string): string {
  return shortCause(message).replace(HOST_PATH, (path) => `…/${path.split(/[/\\]/).at(-1)}`);
}
