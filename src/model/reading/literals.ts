import type { Language } from '../../domain/language';

export interface LiteralContext {
  language: Language;
  /** A person wrote it, so `(1)` may be 1 or a tuple that lacks its comma. */
  isProse?: boolean;
  /** For a language without tuples: `(1, 2)` means `[1, 2]`. */
  tuplesAreArrays?: boolean;
  /** The source text of a variable that is known never to change. */
  sourceOf?: (name: string) => string | undefined;
}

export interface ReadLiteral {
  canonical: string;
  end: number;
}

const SPACE = /\s*/y;
const NAME = /[A-Za-z_$][\w$]*/y;
const NUMBER =
  /[-+]?(?:0x[\da-f]+|0b[01]+|(?:(?:0|[1-9]\d*(?:_\d+)*)(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?)n?(?![\w$])/iy;
const STRING = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|“[^”\\\n“]*”|‘[^’\\\n‘]*’/y;
const ESCAPE = /\\(u[\da-fA-F]{4}|x[\da-fA-F]{2}|.)/g;
const ESCAPES: Record<string, string> = {
  n: '\n',
  t: '\t',
  r: '\r',
  '\\': '\\',
  '"': '"',
  "'": "'",
};
const WORDS: [spellings: string[], script: string, python?: string][] = [
  [['true', 'True'], 'true', 'True'],
  [['false', 'False'], 'false', 'False'],
  [['null', 'None'], 'null', 'None'],
  [['undefined'], 'undefined', 'None'],
  [['NaN'], 'NaN'],
  [['Infinity'], 'Infinity'],
];
const MOST_DEPTH = 32;
const MOST_LOOKUPS = 64;

/**
 * Reads a literal of either language, and spells it in one way. A result is spelled by its value
 * alone. An argument keeps the order of its keys and Python's `1.0`, since a function can see both.
 */
class LiteralReader {
  private depth = 0;
  private lookups = 0;
  private readonly isPython: boolean;

  constructor(
    private text: string,
    public position: number,
    private readonly scope: LiteralContext,
    private readonly isResult: boolean,
  ) {
    this.isPython = scope.language === 'python';
  }

  value(): string | undefined {
    if (this.depth >= MOST_DEPTH) return undefined;
    this.depth++;
    const value = this.anyValue();
    this.depth--;
    return value;
  }

  arguments(): string | undefined {
    if (!this.skip('(')) return undefined;
    return this.list(')', () => {
      const keyword = this.isPython ? this.take(/[A-Za-z_]\w* ?=(?!=)/y) : undefined;
      const value = this.value();
      return value && (keyword?.replace(' ', '') ?? '') + value;
    })?.join(', ');
  }

  private anyValue(): string | undefined {
    if (this.skip('[')) {
      const items = this.list(']', () => this.value());
      return items && `[${items.join(', ')}]`;
    }
    if (this.skip('{')) return this.braces();
    if ((this.isPython || this.scope.tuplesAreArrays) && this.skip('(')) return this.tuple();
    const string = this.take(STRING);
    if (string) return this.string(string);
    const number = this.take(NUMBER);
    if (number) return this.number(number.replaceAll('_', '').toLowerCase());
    const name = this.take(NAME);
    if (!name) return undefined;
    const word = WORDS.find(([spellings]) => spellings.includes(name));
    return word ? word[this.isPython ? 2 : 1] : this.variable(name);
  }

  private tuple(): string | undefined {
    const start = this.position;
    const items = this.list(')', () => this.value());
    if (!items) return undefined;
    const inside = this.text.slice(start, this.position - 1);
    const isOne = items.length === 1;
    if (isOne && !inside.trimEnd().endsWith(',')) return this.scope.isProse ? undefined : items[0];
    return this.isPython ? `(${items.join(', ')}${isOne ? ',' : ''})` : `[${items.join(', ')}]`;
  }

  private braces(): string | undefined {
    const kinds = new Set<string>();
    const entries = this.list('}', () => {
      const name = this.isPython ? undefined : this.take(NAME);
      const key = name ? JSON.stringify(name) : this.value();
      const isPair = this.skip(':');
      kinds.add(isPair ? 'pair' : 'member');
      if (!isPair) return this.isPython ? key : undefined;
      // In a JavaScript literal that key sets the prototype.
      if (!key || (!this.isPython && (key === '"__proto__"' || !/^["\d]/.test(key))))
        return undefined;
      const value = this.value();
      return value && `${this.isPython || key.startsWith('"') ? key : `"${key}"`}: ${value}`;
    });
    if (!entries || kinds.size > 1) return undefined;
    return `{${(this.isResult ? entries.toSorted() : entries).join(', ')}}`;
  }

  private string(quoted: string): string | undefined {
    let isCertain = true;
    const value = quoted.slice(1, -1).replace(ESCAPE, (_, code: string) => {
      if (code.length > 1) return String.fromCharCode(parseInt(code.slice(1), 16));
      isCertain &&= code in ESCAPES;
      return ESCAPES[code] ?? '';
    });
    return isCertain ? JSON.stringify(value) : undefined;
  }

  private number(text: string): string | undefined {
    const sign = text.startsWith('-') ? '-' : '';
    const digits = text.replace(/^[-+]|n$/g, '');
    const isInteger = /^(?:\d+|0[xb].+)$/.test(digits);
    if (text.endsWith('n') || (this.isPython && isInteger)) {
      if (!isInteger) return undefined;
      const whole = /^\d+$/.test(digits) ? digits : String(BigInt(digits));
      return `${whole === '0' ? '' : sign}${whole}${this.isPython ? '' : 'n'}`;
    }
    const size = Number(digits);
    if (!Number.isFinite(size)) return undefined;
    if (this.isPython && this.isResult && size === 0) return '0';
    const needsPoint = this.isPython && !this.isResult && /^\d+$/.test(String(size));
    return `${sign}${size}${needsPoint ? '.0' : ''}`;
  }

  private variable(name: string): string | undefined {
    const source = this.lookups++ < MOST_LOOKUPS ? this.scope.sourceOf?.(name) : undefined;
    if (source === undefined) return undefined;
    const { text, position } = this;
    [this.text, this.position] = [source.trim(), 0];
    const value = this.value();
    const isWhole = this.position === this.text.length;
    [this.text, this.position] = [text, position];
    return isWhole ? value : undefined;
  }

  private list(close: string, item: () => string | undefined): string[] | undefined {
    const items: string[] = [];
    while (!this.skip(close)) {
      const next = item();
      if (next === undefined) return undefined;
      items.push(next);
      if (!this.skip(',')) return this.skip(close) ? items : undefined;
    }
    return items;
  }

  private skip(mark: string): boolean {
    this.take(SPACE);
    const isThere = this.text.startsWith(mark, this.position);
    if (isThere) this.position += mark.length;
    return isThere;
  }

  private take(pattern: RegExp): string | undefined {
    if (pattern !== SPACE) this.take(SPACE);
    pattern.lastIndex = this.position;
    const [found] = pattern.exec(this.text) ?? [];
    this.position += found?.length ?? 0;
    return found;
  }
}

export function readValue(
  text: string,
  start: number,
  scope: LiteralContext,
): ReadLiteral | undefined {
  const reader = new LiteralReader(text, start, scope, true);
  const canonical = reader.value();
  return canonical === undefined ? undefined : { canonical, end: reader.position };
}

/** Reads `(1, 'a')`, when every argument is a literal. */
export function readArguments(
  text: string,
  start: number,
  scope: LiteralContext,
): ReadLiteral | undefined {
  const reader = new LiteralReader(text, start, scope, false);
  const list = reader.arguments();
  return list === undefined ? undefined : { canonical: `(${list})`, end: reader.position };
}
