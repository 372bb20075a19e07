import { createHash } from 'node:crypto';
import type { JsonObject } from '../domain/json';
import { ProtocolError } from './errors';

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Measured on the text, so that nothing is built from a request that will be refused. */
export function nestsDeeperThan(text: string, limit: number): boolean {
  let depth = 0;
  let quoted = false;
  for (let index = 0; index < text.length; index++) {
    const char = text[index];
    if (char === '"') quoted = !quoted;
    else if (quoted) index += char === '\\' ? 1 : 0;
    else if (char === '}' || char === ']') depth--;
    else if ((char === '{' || char === '[') && ++depth > limit) return true;
  }
  return false;
}

export function tooDeep(maxJsonDepth: number): ProtocolError {
  return new ProtocolError(
    'INVALID_REQUEST',
    `The request is nested deeper than the JSON depth limit of ${maxJsonDepth} (SPARC_MAX_JSON_DEPTH).`,
  );
}

export function parseRequestText(text: string, maxJsonDepth: number): unknown {
  if (nestsDeeperThan(text, maxJsonDepth)) throw tooDeep(maxJsonDepth);
  try {
    return JSON.parse(text);
  } catch {
    throw new ProtocolError('PARSE_ERROR', 'Parse error: the request is not valid JSON.');
  }
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Equal for equal JSON values, whatever the order of their keys. */
export function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value, withSortedKeys)).digest('hex');
}
