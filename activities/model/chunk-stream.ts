import type { Writer } from '../../src/domain/events';
import type { TaskStore } from '../../src/domain/ports/task-store';
import { artifactHeader } from '../../src/domain/sparc/artifacts';

const FLUSH_INTERVAL_MS = 100;

/**
 * Writes model text to the log as chunks of a draft artifact. The first chunk replaces what was there.
 * Text that follows a pause goes out at once; a steady flow is gathered into ten writes a second.
 */
export class ChunkStream {
  private pending = '';
  private written = 0;
  private flushedAt = -Infinity;
  private timer?: NodeJS.Timeout;
  private writing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly tasks: Pick<TaskStore, 'append'>,
    private readonly target: { taskId: string; key: string; name: string; by: Writer },
    private readonly onError: (error: unknown) => void,
  ) {}

  readonly push = (text: string): void => {
    this.pending += text;
    const wait = this.flushedAt + FLUSH_INTERVAL_MS - performance.now();
    if (wait <= 0) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), wait);
  };

  /** Resolves once no chunk can land after the finished artifact. */
  async close(): Promise<void> {
    this.flush();
    await this.writing;
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.flushedAt = performance.now();
    // A lost preview must not cost the call: the text stays pending, and the reply is stored whole.
    this.writing = this.writing.then(() => this.write()).catch(this.onError);
  }

  private async write(): Promise<void> {
    const text = this.pending;
    if (!text) return;
    const { taskId, key, name, by } = this.target;
    const { mediaType, metadata } = artifactHeader(name);
    await this.tasks.append(taskId, `${key}:${this.written}`, [
      {
        kind: 'artifact',
        artifact: {
          artifactId: name,
          name,
          parts: [{ kind: 'text', text, mediaType }],
          metadata: { ...metadata, draft: true },
        },
        append: this.written > 0,
        lastChunk: false,
        by,
      },
    ]);
    this.written += 1;
    this.pending = this.pending.slice(text.length);
  }
}
