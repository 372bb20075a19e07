import { gzipSync } from 'node:zlib';
import { decodeText } from '../../../src/domain/text-decoding';

const utf16 = (text: string) => Buffer.from(text, 'utf16le');

test.each(['', 'a', 'Write add(a, b).\r\n\tCafé 🙂', '写一个函数 add(a, b)', '\x1b[1m\x7f\uffff'])(
  '%j reads the same however it was saved',
  (text) => {
    const marked = `\uFEFF${text}`;
    const forms = [Buffer.from(text), Buffer.from(marked), utf16(marked), utf16(marked).swap16()];
    expect(forms.map(decodeText)).toEqual([text, text, text, text]);
  },
);

test.each([
  ['a PNG header', Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex')],
  ['gzip', gzipSync('some text')],
  ['zeros', Buffer.alloc(64)],
  ['Latin-1', Buffer.from('café au lait', 'latin1')],
  ['UTF-16 with no byte order mark', utf16('Write add(a, b).')],
  ['UTF-16 cut in mid-character', utf16('\uFEFFabc').subarray(0, 7)],
  ['UTF-32', Buffer.from('fffe000061000000', 'hex')],
  ['UTF-8 with a stray zero', Buffer.from('a long line of ordinary text\0 and more')],
])('%s is not mistaken for text', (_name, bytes) => {
  expect(decodeText(bytes)).toBeUndefined();
});
