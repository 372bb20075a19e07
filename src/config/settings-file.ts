import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { parse } from 'dotenv';
import { decodeText, NOT_TEXT } from '../domain/text-decoding';
import { ConfigError } from './reader';

/** A whole assignment, whose quoted value may span lines that look like assignments too. */
const ASSIGNMENT =
  /^([ \t]*(?:export[ \t]+)?([\w.-]+))(?:[ \t]*=|:[ \t])(?:[ \t]*(["'`])(?:\\\3|(?!\3)[^])*\3(?=[ \t]*(?:#|$))|[^#\r\n]*?(?=[ \t]*(?:#|$)))/gm;

function written(name: string, value: string): string {
  const spelling = [value, `'${value}'`, `\`${value}\``, `"${value}"`].find(
    (text) => !/[\r\n]/.test(text) && parse(`NAME=${text} # a comment may follow`).NAME === value,
  );
  if (spelling !== undefined) return spelling;
  throw new ConfigError(`A settings file cannot hold this ${name}. Set it in the environment.`);
}

/** Gives each variable its new value where it stands, or at the end. Comments and all else stay. */
export function withSettings(text: string, changes: Record<string, string>): string {
  const missing = new Map(Object.entries(changes).filter(([, value]) => value !== ''));
  const changed = text.replace(ASSIGNMENT, (assignment, start: string, spelt: string) => {
    const name = spelt.toUpperCase();
    const value = changes[name];
    missing.delete(name);
    return value === undefined ? assignment : `${start}=${written(name, value)}`;
  });
  const lineEnd = text.includes('\r\n') ? '\r\n' : '\n';
  const added = [...missing].map(([name, value]) => `${name}=${written(name, value)}${lineEnd}`);
  return changed + (/[^\n]$/.test(changed) ? lineEnd : '') + added.join('');
}

/** Replaces the file in one step, as UTF-8 that only its owner can read. A link to it stays a link. */
export function saveSettings(path: string, changes: Record<string, string>): void {
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const exists = fs.existsSync(path);
  const file = exists ? fs.realpathSync(path) : path;
  const text = exists ? decodeText(fs.readFileSync(file)) : '';
  if (text === undefined) throw new ConfigError(`it is ${NOT_TEXT}`);
  const draft = `${file}.${randomUUID()}`;
  try {
    fs.writeFileSync(draft, withSettings(text, changes), { mode: 0o600, flag: 'wx', flush: true });
    fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
