import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { newReportPrefix, readReport } from '../../../src/sandbox/report';
import { readGoEvents } from '../../../src/toolchains/go/events';
import { readSurefire } from '../../../src/toolchains/java/report';
import { readEvents } from '../../../src/toolchains/reports/events';
import { readJunitXml } from '../../../src/toolchains/reports/junit-xml';
import { tidier } from '../../../src/toolchains/reports/messages';
import { resultsOf } from '../../../src/toolchains/reports/results';
import { readCargoReport } from '../../../src/toolchains/rust/report';
import { repoOf } from '../../../src/workspace';
import { folderOf } from '../../repo/snapshot-kit';

type Status = 'passed' | 'failed' | 'skipped';

interface Ran {
  name: string;
  status: Status;
  /** Lines that the test printed. */
  printed: string[];
}

interface Format {
  /** As the real runner lays it out. */
  write(tests: Ran[]): string;
  /** Gives no results for a report that is not whole, or that says a file is broken. */
  read(text: string): Promise<[name: string, status: string][] | undefined>;
}

const SETTINGS = { seed: 20, numRuns: 100 };
/** What a test may print that looks like some runner's own words. */
const LOOKALIKES = [
  ...['', 'PASS', 'FAIL', '--- PASS: Test0 (0.00s)', 'FAIL\tshop [build failed]', '\u2028', 'é😀'],
  ...['failures:', '    Test0', 'test Test0 ... ok', 'running 1 test', '---- Test0 stdout ----'],
  ...['test result: ok. 1 passed; 0 failed', '{"reason":"timeout"}', '{"event":"end"}'],
  ...['</testcase>', '<skipped/>', ']]>', '&amp;', '<!--', '"', "'"],
];

const tests = fc
  .array(
    fc.record({
      status: fc.constantFrom<Status>('passed', 'failed', 'skipped'),
      printed: fc.array(fc.constantFrom(...LOOKALIKES), { maxLength: 3 }),
    }),
    { minLength: 1, maxLength: 4 },
  )
  .map((all) => all.map((test, at): Ran => ({ ...test, name: `Test${at}` })));

const asText = (lines: string[]) => lines.map((line) => `${line}\n`).join('');
const asJson = (events: object[]) => asText(events.map((event) => JSON.stringify(event)));
const having = (all: Ran[], status: Status) => all.filter((test) => test.status === status);
const escaped = (text: string) => text.replace(/[<>&"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
const exitWith = (stdout: string) => ({ code: 0, stdout, stderr: '', durationMs: 1 });

function wholeResults({ ended, broken, cases }: Parameters<typeof resultsOf>[0]) {
  if (!ended || broken.length > 0) return undefined;
  return cases.map(({ titles, status }): [string, string] => [titles.at(-1)!, status]);
}

function junit(all: Ran[]) {
  const cases = all.map(({ name, status, printed }) => {
    const text = printed.join('\n');
    const data = `<![CDATA[${text.replaceAll(']]>', ']]]]><![CDATA[>')}]]>`;
    const ending = {
      passed: '',
      failed: `<failure message="${escaped(text)}">${data}</failure>`,
      skipped: '<skipped/>',
    }[status];
    return `<testcase name="${name}" classname="ShipTest">${ending}<system-out>${data}</system-out></testcase>`;
  });
  return `<?xml version="1.0"?>\n<testsuite name="ShipTest">\n${asText(cases)}</testsuite>\n`;
}

const PREFIX = newReportPrefix();
const REPORTS = folderOf();
const sources = repoOf({ 'go.mod': 'module shop\n', 'a_test.go': '', 'pom.xml': '' });

const FORMATS: Record<string, Format> = {
  'our reporters': {
    write: (all) =>
      asJson([
        { event: 'start', file: 'a.js' },
        ...all.map(({ name, status, printed }) => {
          return { event: 'case', file: 'a.js', titles: [name], status, message: asText(printed) };
        }),
        { event: 'done', file: 'a.js' },
        { event: 'end' },
      ]),
    read: async (text) => wholeResults(readEvents(text)),
  },

  'JUnit XML': {
    write: junit,
    read: async (text) => readJunitXml(text)?.map(({ name, status }) => [name, status]),
  },

  Surefire: {
    write: junit,
    async read(text) {
      mkdirSync(join(REPORTS, 'target'), { recursive: true });
      writeFileSync(join(REPORTS, 'target/TEST-ShipTest.xml'), text);
      const setup: any = { settings: { outputLimitBytes: 2 ** 20 }, tested: await sources };
      const run = { exit: exitWith(''), copy: '', reports: REPORTS };
      return wholeResults(await readSurefire(setup, run, ['ShipTest.java'], ['ShipTest.java']));
    },
  },

  Go: {
    write(all) {
      const result = having(all, 'failed').length > 0 ? 'fail' : 'pass';
      const events = [
        { Action: 'start' },
        // As parallel tests do: all begin, then all print, then they end in another order.
        ...all.map(({ name }) => ({ Action: 'run', Test: name })),
        ...all.flatMap(({ name, printed }) =>
          printed.map((line) => ({ Action: 'output', Test: name, Output: `${line}\n` })),
        ),
        ...all.map(({ name, status }) => ({ Action: status.slice(0, 4), Test: name })).reverse(),
        { Action: 'output', Output: `${result.toUpperCase()}\n` },
        { Action: result },
      ];
      // Go escapes the line separator, and JavaScript does not.
      return asJson(events.map((it) => ({ ...it, Package: 'shop' }))).replaceAll(
        '\u2028',
        '\\u2028',
      );
    },
    read: async (text) => wholeResults(await readGoEvents(text, '', await sources)),
  },

  Cargo: {
    write(all) {
      const [passed, failed] = [having(all, 'passed'), having(all, 'failed')];
      const target = { name: 'shop', kind: ['lib'], src_path: '/workspace/src/lib.rs' };
      const words = { passed: 'ok', failed: 'FAILED', skipped: 'ignored' };
      const failures = [
        ...['failures:', ''],
        ...failed.flatMap(({ name, printed }) => [`---- ${name} stdout ----`, ...printed, '']),
        ...['', 'failures:', ...failed.map(({ name }) => `    ${name}`), ''],
      ];
      return asText([
        JSON.stringify({ reason: 'compiler-artifact', target, executable: '/t/shop-1' }),
        '{"reason":"build-finished","success":true}',
        ...['     Running unittests src/lib.rs (/t/shop-1)', '', `running ${all.length} tests`],
        ...all.map(({ name, status }) => `test ${name} ... ${words[status]}`),
        ...['', ...(failed.length > 0 ? failures : [])],
        `test result: ${failed.length > 0 ? 'FAILED' : 'ok'}. ${passed.length} passed; ${failed.length} failed`,
        ...(failed.length > 0 ? ['error: test failed, to rerun pass `--lib`'] : []),
        ...['', '{"reason":"sparc-end"}'],
      ]);
    },
    read: async (text) => wholeResults(readCargoReport(text, '', new Set(['src/lib.rs']))),
  },

  'the module runner': {
    write: (all) =>
      asText([
        ...all.flatMap(({ name, status, printed }, id) => {
          const event = (status: string) =>
            PREFIX + JSON.stringify({ event: 'case', id, name, status, assertions: 1 });
          return [event('running'), ...printed, event(status)];
        }),
        `${PREFIX}{"event":"end"}`,
      ]),
    async read(text) {
      const context: any = { prefix: PREFIX, tests: '', limits: {}, scrub: String };
      const { outcome, cases } = readReport(exitWith(text), context).run;
      return outcome === 'finished' ? cases.map(({ name, status }) => [name, status]) : undefined;
    },
  },
};

describe.each(Object.entries(FORMATS))('a report of %s', (_name, { write, read }) => {
  const resultsIn = (all: Ran[]) => all.map(({ name, status }) => [name, status]);

  test('gives each result, whatever the tests printed', async () => {
    const property = fc.asyncProperty(tests, async (all) => {
      expect(await read(write(all))).toEqual(resultsIn(all));
    });
    await fc.assert(property, SETTINGS);
  });

  test('that is cut short anywhere is not taken for whole', async () => {
    const property = fc.asyncProperty(tests, fc.noBias(fc.nat()), async (all, cut) => {
      const text = write(all).trimEnd();
      expect(await read(text.slice(0, cut % text.length))).toBeUndefined();
    });
    await fc.assert(property, SETTINGS);
  });

  test('with lines lost, doubled or out of place never passes a test that failed', async () => {
    const moves = fc.array(fc.tuple(fc.noBias(fc.nat()), fc.noBias(fc.nat())), { maxLength: 4 });
    const property = fc.asyncProperty(tests, moves, async (all, moves) => {
      const lines = write(all).split('\n');
      for (const [from, to] of moves) lines[to % lines.length] = lines[from % lines.length]!;
      const results = (await read(lines.join('\n'))) ?? [];
      for (const { name } of having(all, 'failed'))
        expect(results).not.toContainEqual([name, 'passed']);
    });
    await fc.assert(property, SETTINGS);
  });
});

test('results have unique names, and short messages with no control character or hidden path', () => {
  const piece = fc.oneof(
    fc.constantFrom('/home/ada/go', '\n', '\x1b[31m', '\r', 'x'.repeat(740), '😀'.repeat(400)),
    fc.string({ unit: 'binary' }),
  );
  const failure = fc.record({
    titles: fc.array(fc.constantFrom('a', 'a #2', 'a > a', '__proto__'), { maxLength: 2 }),
    status: fc.constant('failed' as const),
    message: fc.array(piece).map((pieces) => pieces.join('')),
  });
  const property = fc.property(fc.array(failure), (cases) => {
    const results = resultsOf({ ended: true, cases, broken: [] }, tidier(['/home/ada'])).cases;
    expect(new Set(results.map(({ name }) => name)).size).toBe(cases.length);
    for (const { message } of results) {
      expect(message).toMatch(/^[^]{1,1500}$/);
      expect(message).not.toMatch(/\/home\/ada|(?![\n\t])[\p{Cc}\p{Cs}]/u);
    }
  });
  fc.assert(property, SETTINGS);
});
