import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { parse } from 'dotenv';
import { decodeText, NOT_TEXT } from '../domain/text-decoding';

export type Variables = Record<string, string | number | boolean | undefined>;

/** Names every bad setting and what it takes. It repeats no value, since any may be a misplaced key. */
export class ConfigError extends Error {
  override readonly name = 'ConfigError';
}

const YES = ['true', '1', 'yes', 'on'];
const NO = ['false', '0', 'no', 'off'];
/** Node's timers overflow past this. */
const LARGEST = 2 ** 31 - 1;

export function unquoted(value: Variables[string]): string | undefined {
  const text = String(value ?? '').trim();
  return text.replace(/^(["'])(.*)\1$/s, '$2').trim() || undefined;
}

export function readEnvFile(path: string): Variables {
  let bytes: Buffer;
  try {
    // A folder named .env is a Python environment, and a link to a device would never end.
    if (!statSync(path).isFile()) return {};
    bytes = readFileSync(path);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return {};
    throw new ConfigError(`Cannot read ${path} (${code}). Check its permissions.`);
  }
  const text = decodeText(bytes);
  if (text === undefined) throw new ConfigError(`${path} is ${NOT_TEXT}. Save it as UTF-8.`);
  return Object.fromEntries(
    Object.entries(parse(text)).map(([name, value]) => [name.toUpperCase(), value]),
  );
}

/** What is known of where the variables came from. */
export interface Origins {
  /** Stand in for variables that are unset or empty. */
  defaults?: Variables;
  /** Where a variable's relative path starts, if not in the working folder. */
  folders?: Map<string, string>;
  /** Set in a place that may not set them. Reading one is a problem. */
  withheld?: Variables;
  whyWithheld?: (names: string) => string;
}

/** Reads typed values. A bad one is noted and reads as unset, so that one error can list them all. */
export class SettingsReader {
  readonly secrets: string[] = [];
  /** The value of each variable that was read and is set. */
  readonly chosen = new Map<string, string>();
  private readonly problems: string[] = [];
  private readonly asked = new Set<string>();

  constructor(
    private readonly variables: Variables,
    private readonly folder: string,
    private readonly origins: Origins = {},
  ) {}

  /** Empty means unset. Quotes are dropped, because `docker --env-file` and cmd.exe keep them. */
  text(name: string): string | undefined {
    this.asked.add(name);
    const value = unquoted(this.variables[name]) ?? unquoted(this.origins.defaults?.[name]);
    const wanted = value ?? unquoted(this.origins.withheld?.[name]);
    if (wanted !== undefined) this.chosen.set(name, wanted);
    return value;
  }

  matching(name: string, pattern: RegExp, takes: string): string | undefined {
    const value = this.text(name);
    return value === undefined || pattern.test(value) ? value : this.refuse(name, takes);
  }

  /** A value that travels in a header. */
  key(name: string): string | undefined {
    const value = this.matching(name, /^[\x20-\x7e]+$/, 'a key of printable ASCII on one line');
    if (value) this.secrets.push(value);
    return value;
  }

  integer(name: string, least = 1, most = LARGEST): number | undefined {
    const value = this.text(name);
    if (value === undefined) return undefined;
    const number = /^\d+$/.test(value) ? Number(value) : NaN;
    if (number >= least && number <= most) return number;
    return this.refuse(name, `a whole number from ${least} to ${most}`);
  }

  port(name: string): number | undefined {
    return this.integer(name, 0, 65_535);
  }

  /** Written in seconds, returned in milliseconds. */
  duration(name: string, leastMs = 1): number | undefined {
    const value = this.text(name);
    if (value === undefined) return undefined;
    const ms = /^(?:\d+|\d*\.\d+)$/.test(value) ? Math.round(Number(value) * 1000) : NaN;
    if (ms >= leastMs && ms <= 2_000_000_000) return ms;
    return this.refuse(name, `a number of seconds from ${leastMs / 1000} to 2000000`);
  }

  flag(name: string): boolean | undefined {
    const value = this.text(name)?.toLowerCase();
    if (value === undefined) return undefined;
    if (!YES.includes(value) && !NO.includes(value)) return this.refuse(name, 'true or false');
    this.chosen.set(name, String(YES.includes(value)));
    return YES.includes(value);
  }

  choice<const Choice extends string>(
    name: string,
    choices: readonly Choice[],
  ): Choice | undefined {
    const value = this.text(name)?.toLowerCase();
    if (value === undefined) return undefined;
    return (
      choices.find((choice) => choice === value) ??
      this.refuse(name, `one of ${choices.join(', ')}`)
    );
  }

  /** Without a trailing slash. */
  httpUrl(name: string): string | undefined {
    const value = this.text(name);
    if (value === undefined) return undefined;
    const url =
      /^https?:\/\/[^\s?#]+$/i.test(value) && URL.canParse(value) ? new URL(value) : undefined;
    if (url && !url.username && !url.password) return url.href.replace(/\/$/, '');
    return this.refuse(name, 'an http:// or https:// URL with no password, query or fragment');
  }

  list(name: string): string[] | undefined {
    const entries = this.text(name)
      ?.split(/[,\n]/)
      .map((entry) => entry.trim())
      .filter(Boolean);
    return entries?.length === 0 ? this.refuse(name, 'a list separated by commas') : entries;
  }

  path(name: string): string | undefined {
    const value = this.text(name);
    return value === undefined ? undefined : this.resolve(value, name);
  }

  /** A name to look up on the PATH, or a path. */
  program(name: string): string | undefined {
    const value = this.text(name);
    return value && /[\\/]/.test(value) ? this.resolve(value, name) : value;
  }

  /** The text of the file that the variable names. */
  file(name: string): string | undefined {
    const path = this.path(name);
    if (path === undefined) return undefined;
    try {
      return decodeText(readFileSync(path)) ?? this.refuse(name, 'a file of UTF-8 text');
    } catch (error) {
      return this.refuse(
        name,
        `the path of a readable file (${(error as NodeJS.ErrnoException).code})`,
      );
    }
  }

  /** `name` is the variable that gave the path. */
  resolve(path: string, name = ''): string {
    const folder = this.origins.folders?.get(name) ?? this.folder;
    return resolve(folder, path.replace(/^~(?=$|[\\/])/, homedir));
  }

  refuse(name: string, takes: string): undefined {
    return this.complain(`${name} takes ${takes}.`);
  }

  complain(problem: string): undefined {
    this.problems.push(problem);
    return undefined;
  }

  /** Every variable that is set, for a part that reads other programs' settings. */
  all(): Record<string, string> {
    const set = Object.entries(this.variables).filter(([, value]) => (value ?? '') !== '');
    return Object.fromEntries(set.map(([name, value]) => [name, String(value)]));
  }

  /** Variables that look like ours and were never read: most are misspelt. */
  strays(): string[] {
    const all = { ...this.origins.withheld, ...this.variables };
    const set = Object.keys(all).filter((name) => all[name]);
    return set.filter((name) => /^SPARC_\w+$/i.test(name) && !this.asked.has(name));
  }

  throwIfBad(): void {
    const { withheld = {}, whyWithheld } = this.origins;
    const missed = Object.keys(withheld).filter((name) => this.asked.has(name));
    // Alone, since other problems may only follow from these.
    if (missed.length > 0) throw new ConfigError(whyWithheld?.(missed.join(', ')));
    if (this.problems.length > 0) throw new ConfigError([...new Set(this.problems)].join('\n'));
  }
}
