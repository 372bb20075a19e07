import { createHash } from 'node:crypto';
import { inspect } from 'node:util';

const EQUALITIES = ['==', 'equal', 'strictEqual', 'deepEqual', 'deepStrictEqual'];
const UNKNOWN_PACKAGE = /^Import ("[^"]*") not a dependency/;
/** A frame in a helper such as `assertCloseTo`, which says less than its caller's line. */
const IN_HELPER = /^ {4}at assert\w* .*/gm;
const MAX_VALUE = 240;
const MAX_MESSAGE = 2000;
const WHOLE_ON_ONE_LINE = {
  breakLength: Infinity,
  compact: true,
  customInspect: false,
  depth: 20,
  maxArrayLength: null,
  maxStringLength: null,
  sorted: true,
};

/** Equal values print the same; a long one ends in a digest, so that unequal ones do not. */
function show(value) {
  const text = value instanceof Error ? String(value) : inspect(value, WHOLE_ON_ONE_LINE);
  if (text.length <= MAX_VALUE) return text;
  const digest = createHash('sha256').update(text).digest('hex').slice(0, 8);
  return `${text.slice(0, MAX_VALUE)}… (${text.length} characters, #${digest})`;
}

function lineIn(stack, file) {
  const frames = stack.slice(Math.max(0, stack.indexOf('\n    at ')));
  const at = frames.indexOf(`${file}:`);
  return at < 0 ? undefined : parseInt(frames.slice(at + file.length + 1), 10) || undefined;
}

function describe(error, { testsFile, codeFile }) {
  if (!(error instanceof Error)) return { message: `Threw ${show(error)}` };
  const stack = String(error.stack);
  const [, missing] = UNKNOWN_PACKAGE.exec(error.message) ?? [];
  if (missing) return { message: `${missing} cannot be imported: only Node's own modules can.` };
  const line = lineIn(stack.replaceAll(IN_HELPER, '    at a helper'), testsFile);
  const text = String(error.message).slice(0, MAX_MESSAGE).trim();
  if (error.code !== 'ERR_ASSERTION') {
    const codeLine = lineIn(stack, codeFile);
    const where = codeLine ? ` (line ${codeLine} of the implementation)` : '';
    return { message: `${error.name}: ${text}${where}`, line };
  }
  if (!EQUALITIES.includes(error.operator)) return { message: text, line };
  const [expected, actual] = [show(error.expected), show(error.actual)];
  const note = error.generatedMessage ? '' : ` (${text.split('\n')[0]})`;
  const hint = expected === actual ? ' They print alike, but are not the same object or type.' : '';
  return {
    message: `Expected ${expected} but got ${actual}${note}.${hint}`,
    expected,
    actual,
    line,
  };
}

/** What a model needs to repair a failure: the message, the values compared and the line. */
export function describeError(error, job) {
  try {
    return describe(error, job);
  } catch {
    return { message: 'Threw a value that cannot be printed.' };
  }
}
