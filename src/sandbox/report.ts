import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import type { RunOutcome, TestCase, TestRun } from '../domain/ports/sandbox';
import type { Exit, Limits } from './supervisor';

// A runner prints one event a line, after this mark and a secret that it reads from its input
// before any generated code loads.
const MARK = '@@sparc-report ';
const MAX_TEXT = 600;

const caseEvent = z.object({
  event: z.literal('case'),
  id: z.number(),
  name: z.string(),
  status: z.enum(['running', 'passed', 'failed', 'skipped']),
  assertions: z.number(),
  message: z.string().optional(),
  expected: z.string().optional(),
  actual: z.string().optional(),
  /** The line of the tests at which it failed. */
  line: z.number().optional(),
});
const stopEvent = z.object({
  event: z.literal('stop'),
  outcome: z.enum(['load-error', 'exited-early', 'tampered', 'memory-limit']),
  problem: z.string(),
});
const endEvent = z.object({ event: z.literal('end'), data: z.unknown().optional() });
const reportEvent = z.union([caseEvent, stopEvent, endEvent]);

type CaseEvent = z.infer<typeof caseEvent>;
type ReportEvent = z.infer<typeof reportEvent>;

export interface ReportContext {
  prefix: string;
  tests: string;
  limits: Limits;
  /** Takes host paths out of a text. */
  scrub(text: string): string;
}

export interface ModuleReport {
  run: TestRun;
  /** What the runner measured beside the tests. */
  data?: unknown;
}

export function newReportPrefix(): string {
  return `${MARK}${randomBytes(16).toString('hex')} `;
}

export function readReport(exit: Exit, context: ReportContext): ModuleReport {
  const events = exit.stdout
    .split('\n')
    .slice(0, -1)
    .filter((line) => line.startsWith(MARK))
    .map((line) => parseEvent(line, context.prefix));
  const latest = new Map<number, CaseEvent>();
  for (const event of events) if (event?.event === 'case') latest.set(event.id, event);
  const running = [...latest.values()].findLast(({ status }) => status === 'running');

  const ending = endingOf(exit, events, context.limits);
  const tidy = (text: string): string => shorten(context.scrub(text));
  const problem =
    ending && tidy(`${running ? `In the test "${running.name}": ` : ''}${ending.problem}`);
  const lines = context.tests.split(/\r\n?|\n/);
  const uniqueName = nameMaker();
  const cases = [...latest.values()].map((event): TestCase => {
    const { name, status, assertions, message, expected, actual, line } = event;
    const common = { name: uniqueName(name), assertions };
    // An interrupted run proves nothing, so none of its tests count as passed.
    if (status === 'running') return { ...common, status: 'failed', message: problem };
    if (status !== 'failed') return { ...common, status: ending ? 'skipped' : status };
    const source = line === undefined ? undefined : lines[line - 1]?.trim();
    const where = source ? `\nat line ${line} of the tests: ${shorten(source, 200)}` : '';
    const values = expected === undefined ? {} : { expected, actual };
    return { ...common, status, message: tidy(message ?? 'Failed.') + where, ...values };
  });

  const { durationMs } = exit;
  if (ending) return { run: { outcome: ending.outcome, cases, problem, durationMs } };
  const { data } = events.find((event) => event?.event === 'end') ?? {};
  return { run: { outcome: 'finished', cases, durationMs }, data };
}

/** Undefined for a line that the runner did not write. */
function parseEvent(line: string, prefix: string): ReportEvent | undefined {
  if (!line.startsWith(prefix)) return undefined;
  try {
    return reportEvent.parse(JSON.parse(line.slice(prefix.length)));
  } catch {
    return undefined;
  }
}

function endingOf(
  exit: Exit,
  events: (ReportEvent | undefined)[],
  limits: Limits,
): { outcome: RunOutcome; problem: string } | undefined {
  const ended = exit.code === 0 && events.some((event) => event?.event === 'end');
  const heapFull = !ended && /out of memory|memory allocation of \d+ bytes/i.test(exit.stderr);
  const stop = events.find((event) => event?.event === 'stop');
  const limit = exit.limit ?? (heapFull ? 'memory-limit' : stop?.outcome);
  if (limit === 'time-limit') {
    const cause = 'Look for an endless loop, or a wait that never ends.';
    return { outcome: limit, problem: `Stopped after ${limits.timeLimitMs / 1000} s. ${cause}` };
  }
  if (limit === 'memory-limit') {
    const cause = 'Look for an endless loop, or data that grows without bound.';
    const problem = `Ran out of memory (the limit is ${limits.memoryLimitMb} MB). ${cause}`;
    return { outcome: limit, problem };
  }
  if (limit === 'output-limit') {
    const problem = `Printed more than ${limits.outputLimitBytes} bytes. Remove the printing.`;
    return { outcome: limit, problem };
  }
  if (events.includes(undefined)) {
    return { outcome: 'tampered', problem: 'The code printed a test report of its own.' };
  }
  if (stop) return stop;
  if (ended) return undefined;
  const said = exit.stderr.trim().slice(-300);
  const how = exit.code === null ? 'was killed' : `exited with code ${exit.code}`;
  const problem = `The process ${how} before the tests ended. The code must not exit. ${said}`;
  return { outcome: 'exited-early', problem: problem.trim() };
}

function nameMaker(): (name: string) => string {
  const taken = new Set<string>();
  const repeats = new Map<string, number>();
  return (name) => {
    let unique = name;
    while (taken.has(unique)) {
      repeats.set(name, (repeats.get(name) ?? 1) + 1);
      unique = `${name} (${repeats.get(name)})`;
    }
    taken.add(unique);
    return unique;
  };
}

function shorten(text: string, length = MAX_TEXT): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}
