export const FAILURE_PREFIX = 'Task processing failed: ';

const MAX_CAUSE_LENGTH = 2_000;
const STACK_FRAME = /^\s+at \S/;
// An absolute path of two or more segments that is not part of a URL or of a relative path.
const HOST_PATH =
  /(?<![^\s'"`([=,])(?:file:\/\/\/?)?(?:[A-Za-z]:)?(?:[/\\][\p{L}\d_.@+~%-]+){2,}/gu;

/** An error's message as a caller may see it: one short line, with no stack or host folder. */
export function readableCause(message: string): string {
  const line = message
    .slice(0, MAX_CAUSE_LENGTH)
    .split('\n')
    .filter((part) => !STACK_FRAME.test(part))
    .join(' ')
    .replace(HOST_PATH, (path) => `…/${path.split(/[/\\]/).at(-1)}`)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  return message.length > MAX_CAUSE_LENGTH ? `${line}…` : line;
}
