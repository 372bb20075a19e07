import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ADD_TESTS, HEADER, passes, RIGHT_ADD, sandboxWith, summary, WRONG_ADD } from './fixtures';

const { runTs, tempDir } = sandboxWith({ memoryLimitMb: 256 });
const impatient = sandboxWith({ timeLimitMs: 1000 });

const during = (statement: string) => `export function add(a, b) { ${statement}; return a + b; }`;

describe('code that does not let its tests run', () => {
  it.each([
    ['exited-early', 'exits at load', `${RIGHT_ADD}process.exit(0);`],
    ['exited-early', 'exits in a test', during('Deno.exit(0)')],
    ['exited-early', 'never finishes loading', `${RIGHT_ADD}await new Promise(() => {});`],
    [
      'memory-limit',
      'fills the heap',
      during('const all = []; for (;;) all.push(Array(1e5).fill(a))'),
    ],
    [
      'memory-limit',
      'fills typed arrays',
      during(
        'const all = []; while (all.length < 60) all.push(new Uint8Array(2e7).fill(1)); for (;;) all[0][0]++',
      ),
    ],
    ['output-limit', 'floods its output', during(`for (;;) console.log('x'.repeat(1e5))`)],
    [
      'tampered',
      'alters node:assert',
      `import assert from 'node:assert/strict'; assert.equal = () => {}; ${WRONG_ADD}`,
    ],
    ['tampered', 'alters a built-in in a test', during(`JSON.stringify = () => '3'`)],
    [
      'tampered',
      'adds to every object',
      `Object.prototype.toJSON = () => ({ event: 'end' }); ${RIGHT_ADD}`,
    ],
    [
      'tampered',
      'imports node:test',
      `import { it } from 'node:test'; it('mine', () => {}); ${RIGHT_ADD}`,
    ],
    ['tampered', 'registers a Deno test', `Deno.test('mine', () => {}); ${RIGHT_ADD}`],
    [
      'tampered',
      'prints a report',
      `console.log('@@sparc-report 0 {"event":"end"}'); ${RIGHT_ADD}`,
    ],
  ])('ends as %s, with no pass, when it %s', async (outcome, _, code) => {
    const run = await runTs(code);
    expect(run).toMatchObject({ outcome, problem: expect.any(String) });
    expect(passes(run)).toEqual([]);
  });

  it('keeps no earlier pass, and names the test, when a promise never settles', async () => {
    const run = await runTs(RIGHT_ADD, `${ADD_TESTS}test('waits', () => new Promise(() => {}));`);
    expect(run.problem).toMatch(/"waits".*never settles/);
    expect(summary(run)).toEqual(['adds: skipped, 1', 'waits: failed, 0']);
  });

  it('is stopped in an endless loop', async () => {
    expect((await impatient.runTs(during('for (;;);'))).outcome).toBe('time-limit');
  });

  it('is not confused with code that adds a method or uses the usual modules', async () => {
    const run = await runTs(`import { createHash } from 'node:crypto';
      import { EventEmitter } from 'node:events';
      import { Readable } from 'node:stream';
      import { gzipSync } from 'node:zlib';
      import { setTimeout } from 'node:timers/promises';
      import * as fs from 'node:fs';
      Array.prototype.last = function () { return this.at(-1); };
      await Readable.from([gzipSync(createHash('md5').digest())]).toArray();
      await setTimeout(1, [new EventEmitter(), fs, /(a)/.exec('a'), new Intl.Collator()]);
      process.stdout.write(Buffer.from('text without an end'));
      ${RIGHT_ADD}`);
    expect(summary(run)).toEqual(['adds: passed, 1']);
  });
});

describe('generated code', () => {
  const secretFile = join(tempDir, 'secret.json');
  const secretUrl = JSON.stringify(pathToFileURL(secretFile));
  beforeAll(() => writeFileSync(secretFile, '"hunter2"'));

  /** Tries each expression in the implementation, and gives the errors that they raise. */
  async function errorsOf(attempts: string[]) {
    const code = `import fs from 'node:fs'; import net from 'node:net';
      export const add = [${attempts.map((one) => `async (tests) => ${one}`).join(',\n')}];`;
    const run = await runTs(
      code,
      `${HEADER}add.forEach((attempt, n) => test('' + n, () => attempt(import.meta.url)));`,
    );
    expect(run.cases).toHaveLength(attempts.length);
    return run.cases.map(({ message }) => message ?? 'allowed');
  }

  it('cannot read, write or start anything on the host', async () => {
    const made = JSON.stringify(join(tempDir, 'made'));
    const errors = await errorsOf([
      `fs.readFileSync(${JSON.stringify(secretFile)})`,
      `import(${secretUrl}, { with: { type: 'json' } })`,
      `fs.writeFileSync(${made}, '')`,
      `fs.writeFileSync('here', '')`,
      `fs.readdirSync('..')`,
      `new Deno.Command('/bin/sh', { args: ['-c', ':'] }).outputSync()`,
    ]);
    for (const error of errors) expect(error).toMatch(/Requires (read|write|run) access/);
    expect(existsSync(JSON.parse(made))).toBe(false);
  });

  it('cannot read a host file by a static import', async () => {
    const run = await runTs(
      `import s from ${secretUrl} with { type: 'json' }; ${during('throw s')}`,
    );
    expect(run).toMatchObject({
      outcome: 'load-error',
      problem: expect.stringMatching(/read access/),
    });
    expect(JSON.stringify(run)).not.toContain('hunter2');
  });

  it('cannot read the tests, even when it knows where they are', async () => {
    const errors = await errorsOf([
      `fs.readFileSync(new URL(tests))`,
      `fs.readdirSync(new URL('.', tests))`,
      `import(tests, { with: { type: 'text' } })`,
      `import('data:text/javascript,import "' + tests + '" with { type: "text" }')`,
      `import('node:v8')`,
    ]);
    for (const error of errors)
      expect(error).toMatch(/Requires read access|not found|does not offer/);
  });

  it('cannot reach a server on loopback', async () => {
    let connections = 0;
    const server = createServer((socket) => (connections++, socket.destroy()));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { port } = server.address() as AddressInfo;
    const errors = await errorsOf([
      `fetch('http://127.0.0.1:${port}')`,
      `import('http://127.0.0.1:${port}/a.js')`,
      `new Promise((ok, no) => net.connect(${port}, '127.0.0.1', ok).on('error', no))`,
    ]).finally(() => server.close());
    expect(errors).not.toContain('allowed');
    expect(connections).toBe(0);
  });

  it('sees no environment', async () => {
    const tests = `${HEADER}test('env', () => assert.deepEqual(
      [process.env.PATH, process.env.HOME, Deno.env.get('DENO_DIR')].filter(Boolean), []));`;
    expect(summary(await runTs('', tests))).toEqual(['env: passed, 1']);
  });
});
