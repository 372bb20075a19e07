import { setImmediate } from 'node:timers/promises';
import { createColors } from 'picocolors';
import { safeJson, safeLine, safeText } from './safe-text';

export type Colors = ReturnType<typeof createColors>;

export interface OutputStream {
  isTTY?: boolean;
  columns?: number;
  rows?: number;
  hasColors?(): boolean;
  write(text: string | Uint8Array, done?: () => void): unknown;
  on(event: 'error', listener: (error: NodeJS.ErrnoException) => void): unknown;
}

// With wrapping off, a live line is one row however wide its characters are.
const WRAP_OFF = '\x1b[?7l';
const WRAP_ON = '\x1b[?7h';

/**
 * Results go to standard output and progress to standard error. On a terminal, a few live lines
 * stay below the progress. Callers pass other people's text through `safeText` before colouring it.
 */
export class Terminal {
  readonly isLive: boolean;
  readonly resultColors: Colors;
  readonly colors: Colors;
  /** Why results could not be written, other than a reader that has seen enough. */
  outputError?: Error;
  /** When standard error was last written to. */
  lastProgressAt = Date.now();
  private readonly closed = new Set<OutputStream>();
  private liveLines: string[] = [];
  private rowsDrawn = 0;

  constructor(
    private readonly stdout: OutputStream,
    private readonly stderr: OutputStream,
    isDumb = false,
  ) {
    this.isLive = stderr.isTTY === true && !isDumb;
    this.resultColors = createColors(stdout.hasColors?.() ?? false);
    this.colors = createColors(stderr.hasColors?.() ?? false);
    for (const stream of [stdout, stderr]) {
      stream.on('error', (error) => {
        this.closed.add(stream);
        if (stream === stdout && error.code !== 'EPIPE') this.outputError = error;
      });
    }
  }

  /** Whether a person is there to read a question. */
  get isWatched(): boolean {
    return this.stderr.isTTY === true;
  }

  get columns(): number {
    return this.stderr.columns || 80;
  }

  /** Undefined in a pipe, where nothing is cut to fit. */
  get resultColumns(): number | undefined {
    return this.stdout.columns || undefined;
  }

  result(text: string): void {
    this.write(this.stderr, this.erase());
    this.write(this.stdout, `${text}\n`);
    this.write(this.stderr, this.draw());
  }

  /** What a task made. A pipe or a file gets its exact bytes, and a terminal nothing that it would obey. */
  content(bytes: Buffer): void {
    if (this.stdout.isTTY) this.result(safeText(bytes.toString()).trimEnd());
    else this.write(this.stdout, bytes);
  }

  json(value: unknown): void {
    this.result(safeJson(value));
  }

  progress(text: string): void {
    this.lastProgressAt = Date.now();
    this.write(this.stderr, `${this.erase()}${text}\n${this.draw()}`);
  }

  notice(text: string): void {
    this.progress(this.colors.yellow(safeText(text)));
  }

  error(text: string): void {
    this.progress(`${this.colors.red('error:')} ${safeText(text)}`);
  }

  setLiveLines(lines: string[]): void {
    if (!this.isLive) return;
    this.liveLines = lines.slice(-Math.max(1, (this.stderr.rows || 24) - 2));
    this.write(this.stderr, this.erase() + this.draw());
  }

  /** Takes no more text, and resolves once all is written, so that exiting cuts nothing off. */
  async close(): Promise<void> {
    const open = [this.stdout, this.stderr].filter((stream) => !this.closed.has(stream));
    this.closed.add(this.stdout).add(this.stderr);
    for (const stream of open) await new Promise<void>((done) => stream.write('', done));
    await setImmediate();
  }

  private erase(): string {
    const rows = this.rowsDrawn;
    this.rowsDrawn = 0;
    return rows === 0 ? '' : `\r\x1b[${rows}A\x1b[J`;
  }

  private draw(): string {
    this.rowsDrawn = this.liveLines.length;
    return this.rowsDrawn === 0 ? '' : `${WRAP_OFF}${this.liveLines.join('\n')}\n${WRAP_ON}`;
  }

  private write(stream: OutputStream, text: string | Uint8Array): void {
    if (text.length > 0 && !this.closed.has(stream)) stream.write(text);
  }
}

export function checkList(
  checks: { result: 'ok' | 'note' | 'wrong'; text: string }[],
  colors: Colors,
): string {
  const marks = {
    ok: colors.green('ok  '),
    note: colors.yellow('note'),
    wrong: colors.red('FAIL'),
  };
  return checks.map(({ result, text }) => `${marks[result]}  ${safeLine(text)}`).join('\n');
}
