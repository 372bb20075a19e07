import { z } from 'zod';
import { encodeFile, usualEnding } from '../workspace/text-file';
import { lineAt, ToolFault } from './result';
import { strangerIn, textOf, withSecrets } from './text';
import { defineTool } from './tool';

const PLACES_NAMED = 10;
const MOST_CHARACTERS = 64 * 2 ** 20;

const withLf = (text: string): string => text.replaceAll('\r\n', '\n');

export const edit = defineTool(
  'edit',
  'Replaces the exact text old, which must stand in the file once, unless all is true.',
  { path: z.string(), old: z.string().min(1), new: z.string(), all: z.boolean().optional() },
  ({ path: given, all, ...texts }) => ({
    kind: 'work',
    subject: given,
    async run(checkout, call) {
      const path = checkout.resolveForWriting(given);
      const before = await checkout.read(path, call);
      const file = textOf(path, before);
      const plain = withLf(file.text);
      const old = withLf(checkout.secrets.unmask(texts.old, file.text));
      const wanted = withLf(withSecrets(texts.new, file.text, checkout.secrets));
      if (old === wanted) throw new ToolFault('old and new are the same.');

      const places = placesOf(old, plain, all ? old.length : 1);
      if (places.length === 0) throw noMatch(old, plain);
      const lines = places.slice(0, PLACES_NAMED).map((at) => lineAt(plain, at));
      const where = `${lines.join(', ')}${places.length > PLACES_NAMED ? ', …' : ''}`;
      if (places.length > 1 && !all) {
        throw new ToolFault(
          `old stands in the file ${places.length} times, at lines ${where}. Add text around it, or set all.`,
        );
      }
      if (places.length * wanted.length > MOST_CHARACTERS)
        throw new ToolFault('The file would be too large.');
      const edited = { ...file, text: replaced(file.text, places, old.length, wanted) };
      const stranger = strangerIn(edited);
      if (stranger)
        throw new ToolFault(`The file is in Latin-1, which has no "${stranger}". Use an escape.`);
      checkout.put(new Map([[path, { kind: before?.kind ?? 'file', bytes: encodeFile(edited) }]]));
      return { text: `Edited ${path} at line${places.length > 1 ? 's' : ''} ${where}.` };
    },
  }),
);

function placesOf(part: string, text: string, step: number): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + step)) places.push(at);
  return places;
}

function noMatch(old: string, text: string): ToolFault {
  const squeezed = (each: string): string => each.replace(/\s+/g, '');
  const hint = squeezed(text).includes(squeezed(old))
    ? 'It differs in white space alone.'
    : 'Read the file, and copy the text without its line numbers.';
  return new ToolFault(`No match: old is not in the file. ${hint}`);
}

/** `places` and `length` count CRLF as one character. New lines end as those that they replace. */
function replaced(text: string, places: number[], length: number, wanted: string): string {
  const usual = usualEnding(text);
  let [real, counted] = [0, 0];
  const advanceTo = (place: number): string => {
    const from = real;
    for (; counted < place; counted++) real += text.startsWith('\r\n', real) ? 2 : 1;
    return text.slice(from, real);
  };
  const pieces = places.map((place) => {
    const kept = advanceTo(place);
    const endings = advanceTo(place + length).match(/\r?\n/g) ?? [usual];
    let line = 0;
    return kept + wanted.replaceAll('\n', () => endings[line++] ?? endings.at(-1) ?? usual);
  });
  return pieces.join('') + text.slice(real);
}
