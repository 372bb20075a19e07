import type { RepoSecrets } from '../domain/ports/secrets';
import { shown } from '../workspace/paths';
import { decodeFile, type TextFile } from '../workspace/text-file';
import type { Entry } from '../workspace/tree';
import { ToolFault } from './result';

export function textOf(path: string, file: Entry | undefined): TextFile {
  if (!file) throw new ToolFault(`There is no file ${shown(path)}.`);
  const decoded = decodeFile(file.bytes);
  if (decoded) return decoded;
  throw new ToolFault(`${shown(path)} is a binary file, of ${file.bytes.length} bytes.`);
}

/** The first character that the file's encoding cannot hold. */
export const strangerIn = ({ text, encoding }: TextFile): string | undefined =>
  encoding === 'latin1' ? /[^\0-\xff]/u.exec(text)?.[0] : undefined;

/** The model's text, with the secrets of the file's `original` in place of their marks. */
export function withSecrets(text: string, original: string, secrets: RepoSecrets): string {
  const whole = secrets.unmask(text, original);
  const [mark] = secrets.marksIn(whole).filter((each) => !original.includes(each));
  if (!mark) return whole;
  throw new ToolFault(
    `${mark} stands for a secret that this file does not hold as it is. Leave it out.`,
  );
}
