import { z } from 'zod';
import { withLineEnds } from '../workspace/text-file';
import { cut, ToolFault } from './result';
import { textOf } from './text';
import { defineTool } from './tool';

const USUAL_LINES = 2000;
const LONGEST_LINE = 2000;
/** Twice a command's: a source file is worth having whole. */
const LONGEST_READ = 32_000;

export const read = defineTool(
  'read',
  'Gives the numbered lines of a text file.',
  {
    path: z.string(),
    offset: z.number().min(0).optional().describe('First line, from 1'),
    limit: z.number().min(1).optional().describe('Number of lines'),
  },
  ({ path: given, offset = 1, limit = USUAL_LINES }) => ({
    kind: 'work',
    subject: given,
    async run(checkout, call) {
      const path = checkout.resolve(given);
      const { text } = textOf(path, await checkout.read(path, call));
      if (text === '') return { text: 'The file is empty.' };
      const plain = checkout.secrets.strike(withLineEnds(text, '\n'));
      const lines = plain.replace(/\n$/, '').split('\n');
      const skipped = Math.max(0, Math.floor(offset) - 1);
      if (skipped >= lines.length) throw new ToolFault(`The file has only ${lines.length} lines.`);

      const numbered = lines.slice(skipped, skipped + Math.floor(limit)).map((line, at) => {
        const shown = cut(line, () => 'Use bash for this line.', LONGEST_LINE);
        return `${skipped + at + 1}\t${shown.replaceAll('\n', '')}`;
      });
      const forTheRest = (first: number, last: number): string =>
        `For them, read with offset ${skipped + first} and limit ${last - first + 1}.`;
      const end = skipped + numbered.length;
      const more =
        end < lines.length ? `\n[${lines.length} lines in all. Next: offset ${end + 1}.]` : '';
      return { text: cut(numbered.join('\n'), forTheRest, LONGEST_READ) + more };
    },
  }),
);
