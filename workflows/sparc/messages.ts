import type { Attachment, Attachments } from '../../activities/task/attachments';
import type { Preparation } from '../../activities/task/preparation';
import type { ArtifactHashes } from '../../src/domain/content';
import { EVIDENCE_FILE } from '../../src/domain/sparc/artifacts';
import type { SparcTaskOptions } from '../../src/domain/sparc/options';
import type { Phase } from '../../src/domain/sparc/phases';
import { commandIn } from '../../src/domain/sparc/replies';
import { quick } from '../activities';
import type { ReceivedMessage, TaskContext } from '../task';

/** The part of a job that messages bear on. */
interface Addressee {
  readonly task: TaskContext<SparcTaskOptions>;
  readonly prepared: Preparation;
  readonly notices: Set<string>;
  readonly published: ArtifactHashes;
  readonly phase: Phase;
}

/** What the caller has sent since the request, and whether the work has acted on it yet. */
export class CallerMessages {
  readonly heededIds = new Set<string>();
  private readonly heeded = new Set<string>();
  /** The latest last. */
  private readonly guidanceHashes = new Set<string>();
  /** The caller's tests that came after the request, until a refinement starts with them. */
  private readonly laterTests = new Map<string, Attachment>();
  /** The caller has sent something, unasked, that the work has not drawn on. */
  private hasNews = false;

  constructor(private readonly job: Addressee) {}

  get guidance(): { hash: string }[] {
    return [...this.guidanceHashes].map((hash) => ({ hash }));
  }

  /** Whether the caller has sent tests since refinement froze its own. */
  get owesTestRun(): boolean {
    const { published } = this.job;
    const isFrozen = ({ name, text }: Attachment): boolean => published[name] === text.hash;
    return EVIDENCE_FILE in published && ![...this.laterTests.values()].every(isFrozen);
  }

  /** Whether a message is still to be acted on. */
  get owesWork(): boolean {
    return this.hasNews || this.owesTestRun;
  }

  /** Whether one would be, if the work under way ended now. */
  get areOpen(): boolean {
    return this.hasNews || (this.job.phase === 'refinement' && this.laterTests.size > 0);
  }

  /** A phase that starts has all that was heeded so far. */
  startPhase(): void {
    if (this.job.phase === 'refinement') this.laterTests.clear();
    this.markUsed();
  }

  /**
   * Says that the phase's author has been shown every message heeded so far, in time to act on it.
   * Any other message makes the task redo work. Nothing is in time once the code has been judged.
   */
  markUsed(): void {
    if (!(EVIDENCE_FILE in this.job.published)) this.hasNews = false;
  }

  guide(hash: string): void {
    this.guidanceHashes.delete(hash);
    this.guidanceHashes.add(hash);
  }

  /** Takes in what was sent while the task worked. */
  async heedNew(): Promise<void> {
    await this.heedUnasked(await this.job.task.takeMessages());
  }

  async heedUnasked(messages: ReceivedMessage[]): Promise<void> {
    for (const message of messages) {
      await this.heed(message);
      const command = commandIn(message.text);
      if (command)
        this.job.notices.add(`"${command}" came while nothing waited for it, and was ignored.`);
      const hasContent = message.files.length + message.data.length > 0;
      this.hasNews ||= hasContent || (!command && message.text.trim() !== '');
    }
  }

  /** Adds a message's text to the guidance, and its files to the brief. */
  async heed(message: ReceivedMessage): Promise<void> {
    const identity = `${message.messageId} ${message.textHash} ${message.files.map((it) => it.hash).join()}`;
    if (this.heeded.has(identity)) return;
    this.heeded.add(identity);
    this.heededIds.add(message.messageId);
    if (message.text.trim() && !commandIn(message.text)) this.guide(message.textHash);
    if (message.files.length + message.data.length + message.links.length === 0) return;
    const { prepared, task } = this.job;
    const changesRepository = !!prepared.repository && task.options.deliverable === 'code';
    this.attach(await quick.readMessageFiles(message, changesRepository));
  }

  private attach({ attachments, callerTests, notices }: Attachments): void {
    const { job } = this;
    job.prepared.attachments.push(...attachments);
    for (const notice of notices) job.notices.add(notice);
    for (const file of callerTests) {
      const others = job.prepared.callerTests.filter(({ name }) => name !== file.name);
      job.prepared.callerTests = [...others, file];
      this.laterTests.set(file.name, file);
    }
  }
}
