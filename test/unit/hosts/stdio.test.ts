import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { serveStdio, type AnswerLine } from '../../../src/hosts/stdio';

const explain = (error: unknown) => ({ code: -32050, message: (error as Error).message });

async function* echo(line: Buffer) {
  yield JSON.parse(line.toString().trim());
}

async function serve(chunks: Buffer[], answer: AnswerLine = echo, maxLineBytes?: number) {
  const output = new PassThrough();
  const written = text(output);
  await serveStdio({ input: Readable.from(chunks), output, answer, explain, maxLineBytes });
  output.end();
  return (await written).split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
}

test('neither the encoding, the line ends nor where chunks break changes the lines', async () => {
  const encodings = [
    (all: string) => Buffer.from(all),
    (all: string) => Buffer.from(`\uFEFF${all}`),
    (all: string) => Buffer.from(`\uFEFF${all}`, 'utf16le'),
    (all: string) => Buffer.from(`\uFEFF${all}`, 'utf16le').swap16(),
  ];
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.record({ text: fc.string({ unit: 'grapheme' }) })),
      fc.constantFrom(...encodings),
      fc.constantFrom('\n', '\r\n', '\n \n'),
      fc.integer({ min: 1, max: 9 }),
      async (values, encode, end, size) => {
        const bytes = encode(values.map((value) => JSON.stringify(value)).join(end));
        const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
          bytes.subarray(index * size, (index + 1) * size),
        );
        expect(await serve(chunks)).toEqual(values);
      },
    ),
    { seed: 8, numRuns: 60 },
  );
});

test('a line past the limit is refused once, and the next is served', async () => {
  const chunks = ['"abcdefghijkl', 'mnopqrstuvwxyz', '"\n"next"\n'].map((it) => Buffer.from(it));
  expect(await serve(chunks, echo, 10)).toMatchObject([{ error: { code: -32600 } }, 'next']);
});

test('when the server is lost, each call hears of it under its id, and no notification does', async () => {
  const lost = () => {
    throw new Error('Lost.');
  };
  const lines = Buffer.from('{"id":1}\n{"method":"m"}\n[{"id":"a"},{"method":"m"}]');
  const error = { code: -32050, message: 'Lost.' };
  expect(await serve([lines], lost)).toMatchObject([{ id: 1, error }, [{ id: 'a', error }]]);
});

test('a reader that stalls stops a stream, and one that leaves ends the session', async () => {
  let events = 0;
  async function* answer() {
    while (++events < 1000) yield 'x'.repeat(10_000);
  }
  const [input, output] = [new PassThrough(), new PassThrough()];
  input.write('{}\n');
  const serving = serveStdio({ input, output, answer, explain });
  await sleep(50);
  expect(events).toBeGreaterThan(0);
  expect(events).toBeLessThan(20);
  output.destroy();
  await serving;
});
