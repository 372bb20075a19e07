import { gzipSync } from 'node:zlib';
import { decodeText } from '../../../src/domain/text-decoding';

const ENCODINGS = {
  'UTF-8': (text) => Buffer.from(text),
  'UTF-16 LE': (text) => Buffer.from(text, 'utf16le'),
  'UTF-16 BE': (text) => Buffer.from(text, 'utf16le').swap16(),
};
const TEXTS = [
  '',
  'a',
  'Write add(a, b).\r\n\tCafé 🙂',
  'Напиши функцию sum',
  '写一个函数 add(a, b)',
];

describe.each(Object.entries(ENCODINGS))('%s', (_name, encode) => {
  test.each(TEXTS)('%j reads the same with and without a BOM', (text) => {
    expect(decodeText(encode(text))).toBe(text);
    expect(decodeText(encode(`\uFEFF${text}`))).toBe(text);
  });
});

test.each([
  ['a PNG header', Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex')],
  ['gzip', gzipSync('some text')],
  ['zeros', Buffer.alloc(64)],
  ['Latin-1', Buffer.from('café au lait', 'latin1')],
  ['UTF-16 cut in mid-character', Buffer.from('\uFEFFabc', 'utf16le').subarray(0, 7)],
  ['UTF-32', Buffer.from('fffe000061000000', 'hex')],
  ['UTF-8 with a stray zero', Buffer.from('a long line of ordinary text\0 and more')],
])('%s is not mistaken for text', (_name, bytes) => {
  expect(decodeText(bytes)).toBeUndefined();
});
