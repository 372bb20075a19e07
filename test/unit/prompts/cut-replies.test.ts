import { endsInCode, readDraft } from '../../../src/model/drafts';

const CODE = 'export function f() {\n  return 1;\n}\n';

const read = (reply: string) =>
  readDraft(
    'green',
    reply,
    { cutOff: true, inCode: endsInCode(reply) },
    { language: 'typescript', names: ['f'] },
  );

test('whole code is not lost to a cut in the prose after it', () => {
  expect(read(`\`\`\`ts\n${CODE}\`\`\`\nThis function ret`)).toEqual({ content: CODE });
});

test.each([`\`\`\`ts\n${CODE}`, CODE])('code that may lack its end is not used: %j', (reply) => {
  expect(read(reply).problem).toMatch(/cut off/);
});
