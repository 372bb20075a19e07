import { createInterface, type Interface } from 'node:readline';
import { Writable } from 'node:stream';
import { UsageError } from '../failures';
import { safeLine } from '../output/safe-text';
import type { Terminal } from '../output/terminal';

const MOST_SHOWN = 15;

export interface MenuChoice {
  name: string;
  note?: string;
}

/** Questions for a person at a terminal. */
export class Questions {
  private isSecret = false;
  private readonly editor: Interface;
  private readonly lines: AsyncIterator<string, undefined>;

  constructor(private readonly terminal: Terminal) {
    const output = new Writable({
      write: (text: Buffer, _encoding, done) => {
        if (!this.isSecret) process.stderr.write(text);
        done();
      },
    });
    // With no history, the up arrow cannot bring a key back.
    this.editor = createInterface({ input: process.stdin, output, terminal: true, historySize: 0 });
    // The editor takes Ctrl-C as a key.
    this.editor.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
    this.lines = this.editor[Symbol.asyncIterator]();
  }

  async text(question: string, fallback = ''): Promise<string> {
    this.editor.setPrompt(`${question}${fallback && ` [${safeLine(fallback)}]`}: `);
    this.editor.prompt();
    return (await this.nextLine()) || fallback;
  }

  async secret(question: string): Promise<string> {
    this.editor.setPrompt(`${question} (not shown): `);
    this.editor.prompt();
    this.isSecret = true;
    const answer = await this.nextLine().finally(() => (this.isSecret = false));
    this.terminal.progress('');
    return answer;
  }

  async confirm(question: string, fallback: boolean): Promise<boolean> {
    for (;;) {
      const answer = await this.text(`${question} (y/n)`, fallback ? 'y' : 'n');
      if (/^(?:y|yes|n|no)$/i.test(answer)) return /^y/i.test(answer);
    }
  }

  /** Takes a number or a name. With `takesAny`, the name need not be listed. */
  async choose(
    question: string,
    choices: MenuChoice[],
    { fallback, takesAny }: { fallback?: string; takesAny?: boolean },
  ): Promise<string> {
    const { terminal } = this;
    const shown = choices.slice(0, MOST_SHOWN);
    terminal.progress('');
    for (const [index, { name, note = '' }] of shown.entries()) {
      const line = `${String(index + 1).padStart(3)}  ${safeLine(name).padEnd(18)}`;
      terminal.progress(`${line} ${terminal.colors.dim(safeLine(note))}`.trimEnd());
    }
    const more = choices.length - shown.length;
    if (more > 0) terminal.progress(`     and ${more} more, which --list shows`);
    for (;;) {
      const answer = await this.text(question, fallback);
      const isNumber = /^\d+$/.test(answer);
      const chosen = isNumber
        ? shown[Number(answer) - 1]
        : choices.find((it) => it.name === answer);
      if (chosen) return chosen.name;
      if (takesAny && answer !== '' && !isNumber) return answer;
      terminal.notice('Type a number from the list, or a name.');
    }
  }

  close(): void {
    this.editor.close();
  }

  private async nextLine(): Promise<string> {
    const { value } = await this.lines.next();
    if (value === undefined) throw new UsageError('The input ended, so nothing was saved.');
    return value.trim();
  }
}
