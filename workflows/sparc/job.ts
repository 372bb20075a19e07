import type { DraftAssignment, StoredDraft } from '../../activities/model/drafting';
import type { Preparation } from '../../activities/task/preparation';
import type { ArtifactHashes, TextRef } from '../../src/domain/content';
import type { Assignment, Brief } from '../../src/domain/ports/author';
import type { JobKind } from '../../src/domain/repo/job';
import {
  artifactHeader,
  codeFiles,
  EVIDENCE_FILE,
  phaseOfArtifact,
  type CodeFiles,
} from '../../src/domain/sparc/artifacts';
import type { Meter } from '../../src/domain/sparc/budget';
import type { Authorship } from '../../src/domain/judge/evidence';
import type { ExistingTests, SparcTaskOptions } from '../../src/domain/sparc/options';
import { comesBefore, type Phase } from '../../src/domain/sparc/phases';
import { modelQueue } from '../activities';
import type { ReceivedMessage, TaskContext, TaskLabels } from '../task';
import { CallerMessages } from './messages';

export const ref = (hash: string | undefined): TextRef | undefined =>
  hash === undefined ? undefined : { hash };

const MOST_NOTES = 3;

export type PhaseDocument = Exclude<Phase, 'refinement'> | 'answer' | 'review';

export interface Drafting {
  /** Names the call in the Temporal UI. */
  summary?: string;
  streamTo?: string;
}

/** One run's work on a SPARC task. It holds what the phases share: artifacts, brief and budget. */
export class Job {
  /** The artifacts that this task has finished. */
  published: ArtifactHashes = {};
  /** The artifacts of the attempt that is being redone. */
  replaced: ArtifactHashes = {};
  /** The names of those that no phase made, and that stand whatever is redone: a reviewed patch's evidence. */
  readonly phaselessArtifacts = new Set<string>();
  /** What the caller is told at the end, such as an attachment that was cut. */
  readonly notices: Set<string>;
  readonly options: SparcTaskOptions;
  readonly files: CodeFiles;
  /** What the work has to prove. */
  kind: JobKind;
  /** Absent until it has been chosen. */
  engine?: Authorship['engine'];
  /** `ask` becomes `keep` once the caller has said no. */
  existingTests: ExistingTests;
  /** The last things that the model said it left undone. */
  authorNotes: string[] = [];
  /** Added to each draw's number. */
  variation = 0;
  phase: Phase;
  /** Whether a question is open. */
  isWaiting = false;
  readonly messages: CallerMessages = new CallerMessages(this);
  private readonly lastNotes = new Map<string, string | undefined>();
  /** Whether the phase has begun to write its result. */
  private isCommitted = false;

  constructor(
    readonly task: TaskContext<SparcTaskOptions>,
    readonly prepared: Preparation,
    readonly meter: Meter,
    first: Phase,
  ) {
    this.options = task.options;
    this.files = codeFiles(prepared.brief.language);
    this.notices = new Set(prepared.notices);
    this.phase = first;
    this.kind = this.options.deliverable === 'tests' ? 'tests' : 'fix';
    this.existingTests = this.options.existingTests ?? 'keep';
  }

  /** With TDD off, only a fix has no tests of its own to answer to. */
  get runsTests(): boolean {
    const { phases, deliverable, tddEnabled } = this.options;
    if (!phases.includes('refinement') || deliverable === 'answer' || deliverable === 'review') {
      return false;
    }
    return tddEnabled || this.kind !== 'fix' || this.prepared.callerTests.length > 0;
  }

  /** Under `ask` the work may change tests, and the caller is asked once it passes. */
  get testPolicy(): 'keep' | 'update' {
    return this.existingTests === 'keep' ? 'keep' : 'update';
  }

  get authorship(): Authorship {
    return { engine: this.engine ?? 'steps', authorNotes: this.authorNotes };
  }

  /** The task's own artifacts, over the context's for the phases that it does not run. */
  get available(): ArtifactHashes {
    const borrowed = Object.entries(this.prepared.inherited).filter(([name]) => {
      const phase = phaseOfArtifact(name);
      return comesBefore(phase, this.phase) && !this.options.phases.includes(phase);
    });
    return { ...Object.fromEntries(borrowed), ...this.published };
  }

  get brief(): Brief<TextRef> {
    const { brief, attachments, callerTests, inherited } = this.prepared;
    const { available } = this;
    return {
      ...brief,
      attachments,
      callerTests,
      guidance: this.messages.guidance,
      specification: ref(available['specification.md']),
      pseudocode: ref(available['pseudocode.md']),
      architecture: ref(available['architecture.md']),
      earlierCode: ref(this.codeIn(inherited)),
    };
  }

  /** What a phase writes. Refinement writes code, and an answer or a review replaces completion. */
  documentOf(phase: Phase): PhaseDocument | undefined {
    const { deliverable } = this.options;
    const isSingleStep = deliverable === 'answer' || deliverable === 'review';
    if (isSingleStep && phase === 'completion') return deliverable;
    return phase === 'refinement' ? undefined : phase;
  }

  codeIn(hashes: ArtifactHashes): string | undefined {
    return hashes[this.files.final] ?? hashes[this.files.implementation];
  }

  /** Starts a phase afresh: what it and the later ones made before no longer counts. */
  enter(phase: Phase): void {
    this.phase = phase;
    this.isCommitted = false;
    if (phase === 'refinement') this.authorNotes = [];
    const kept = Object.entries(this.published).filter(([name]) =>
      comesBefore(phaseOfArtifact(name), phase),
    );
    this.replaced = { ...this.replaced, ...this.published };
    this.published = Object.fromEntries(kept);
    this.messages.startPhase();
  }

  /** Queues a status. What is queued is stored in one write, by the next `run` or `ask`. */
  say(step: string, text: string, labels?: TaskLabels): void {
    this.task.queue.status(text, { phase: this.phase, step, ...labels });
  }

  /** Queues an artifact. */
  publish(name: string, hash: string): void {
    const as = name === EVIDENCE_FILE ? 'data' : 'text';
    this.task.queue.artifact({ ...artifactHeader(name), hash, as });
    this.published[name] = hash;
  }

  /**
   * Stores what is queued, so that callers see it meanwhile, and then runs a slow activity.
   *
   * @example
   * const trial = await job.run(sandboxQueue('tests after green').runTests, request);
   */
  async run<Args extends unknown[], Result>(
    activity: (...args: Args) => Promise<Result>,
    ...args: NoInfer<Args>
  ): Promise<Result> {
    await this.task.queue.flush();
    return activity(...args);
  }

  /**
   * Waits in `input-required` from inside a phase, at no cost to the time budget. A phase change
   * or a cancel ends the wait by cancelling the phase. The reply is not heeded.
   */
  ask(question: string, step: string): Promise<ReceivedMessage> {
    return this.askUntil(question, step, () => false) as Promise<ReceivedMessage>;
  }

  async askUntil(
    question: string,
    step: string,
    interrupted: () => boolean,
  ): Promise<ReceivedMessage | undefined> {
    this.isWaiting = true;
    try {
      return await this.task.askUntil(question, interrupted, { step });
    } finally {
      this.isWaiting = false;
    }
  }

  /** Keeps what the model says that it left undone. */
  note(text: string): void {
    this.authorNotes = [...new Set([...this.authorNotes, text])].slice(-MOST_NOTES);
  }

  draft(assignment: Assignment<TextRef>, drafting?: Drafting): Promise<StoredDraft> {
    return this.call({ assignment }, drafting);
  }

  /** One model call, within the budget and with all the guidance sent so far. */
  protected async call(
    asked: DraftAssignment,
    { summary = asked.assignment.step, streamTo }: Drafting = {},
  ): Promise<StoredDraft> {
    const { step } = asked.assignment;
    await this.messages.heedNew();
    // Tests only lead up to the code. From its first draft on, a later prompt may not be the one that wins.
    if (!this.isCommitted) this.messages.markUsed();
    this.isCommitted ||= step !== 'red';
    const { phase } = this;
    this.meter.reserveCall(phase);
    const number = this.meter.metrics.modelCalls;
    const request = { ...asked, brief: this.brief, streamTo, number };
    const draft = await this.run(modelQueue(summary).callModel, request);
    this.meter.addUsage(phase, draft);
    for (const notice of draft.notices) this.notices.add(notice);
    this.noteDraft(step, draft);
    return draft;
  }

  /** What was said of a draft goes when a usable one takes its place. */
  private noteDraft(step: string, { note, problem }: StoredDraft): void {
    if (problem && !note) return;
    const replaced = this.lastNotes.get(step);
    this.authorNotes = this.authorNotes.filter((text) => text !== replaced);
    this.lastNotes.set(step, note);
    if (note) this.note(note);
  }

  /** Side by side, unless the caller or the model wants them in turn. The results keep their order. */
  async each<Item, Result>(
    items: Item[],
    work: (item: Item) => Promise<Result>,
  ): Promise<Result[]> {
    if (this.width > 1) return Promise.all(items.map(work));
    const results: Result[] = [];
    for (const item of items) results.push(await work(item));
    return results;
  }

  get width(): number {
    return this.options.batchtoolsOptimized ? this.prepared.model.concurrency : 1;
  }

  /** Moves on to other draws, so that a phase which is redone does not repeat itself. */
  vary(): void {
    this.variation = 100 + Math.floor(Math.random() * 1_000_000);
  }
}
