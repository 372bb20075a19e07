import type { CallRef, Turn } from '../../activities/model/conversation';
import { GOALS, REMARKS, type Goal } from '../../src/domain/agent/prompts';
import { CHARACTERS_A_TOKEN, type PendingEntry } from '../../src/domain/agent/transcript';
import type { ModelStep } from '../../src/domain/ports/model';
import { PATCH_FILE } from '../../src/domain/sparc/artifacts';
import { comesBefore, PHASES, type Phase } from '../../src/domain/sparc/phases';
import { mainQueue, modelQueue } from '../activities';
import { HistoryIsLong, isHistoryLong } from '../sparc/new-runs';
import type { RepoJob } from '../sparc/repo-job';
import { CheckoutRoute } from './checkout';
import type { Position } from './progress';

export interface CallOutcome {
  text: string;
  moreHash?: string;
  failed: boolean;
  isFromCaller?: boolean;
}

/** The model gave up on a step, or got stuck in it. */
export class Abandoned extends Error {}

/** The share of the context at which a conversation is summarised. */
const NEARLY_FULL = 0.75;
const [WARN_AT, STOP_AT] = [3, 6];
const MOST_FAILURES_KEPT = 50;
const MOST_HASTY_SUMMARIES = 3;
const TOO_SMALL =
  'the work does not fit the model\'s context, even when summarised. Send less, or choose a model with a larger context or the engine "steps".';

const copyOf = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;

/** One task's conversation with its model, and the workspace that the tools act on. */
export class Conversation {
  readonly checkout = new CheckoutRoute();
  /** Where each phase began. A phase that is redone begins there again. */
  starts: Partial<Record<Phase, Position>> = {};
  /** As of the last whole turn. */
  settled?: Position;
  private now!: Position;
  private remarks: string[] = [];
  private turnsSinceSummary = Infinity;
  /** In a row, each with at most one turn before it. */
  private hastySummaries = 0;
  private step: ModelStep = 'specification';

  constructor(private readonly job: RepoJob) {}

  get changeHash(): string | undefined {
    return this.now.changeHash;
  }

  /** The checkout follows at the next tool call. */
  set changeHash(hash: string | undefined) {
    this.now.changeHash = hash;
  }

  /** The step that was under way when this conversation was taken over. */
  get goal(): Goal | undefined {
    return this.now.goal;
  }

  /** Begins a phase, or with `position` goes on with it. */
  async enter(phase: Phase, position?: Position): Promise<void> {
    this.remarks = [];
    if (position) return void (this.now = copyOf((this.settled = position)));
    const start = this.starts[phase] ?? this.latestBefore(phase) ?? (await this.open(phase));
    this.now = { ...copyOf(start), goal: undefined };
    // Only refinement's changes last.
    if (phase !== 'completion') this.now.changeHash = undefined;
    for (const later of PHASES) if (comesBefore(phase, later)) delete this.starts[later];
    this.starts[phase] = this.settled = copyOf(this.now);
  }

  /** Tells the model what a step is for, unless that step is under way already. */
  begin(goal: Goal, remarks: (string | false | undefined)[] = [], moreHash?: string): void {
    this.step = GOALS[goal].step;
    if (this.now.goal === goal) return;
    this.now.goal = goal;
    const text = [GOALS[goal].text, ...remarks].filter(Boolean).join('\n');
    this.add({ role: 'user', text, moreHash, mark: 'goal' });
  }

  /** Forgets the turn under way, and its step. */
  takeBackTurn(): void {
    this.now = copyOf(this.settled ?? this.now);
    this.endStep();
  }

  endStep(): void {
    this.addRemarks();
    this.now = { ...this.now, goal: undefined, failures: {} };
    this.settled = copyOf(this.now);
  }

  /** Steering and housekeeping happen here, where the conversation is whole. */
  async betweenTurns(goal: Goal): Promise<void> {
    const { job, now } = this;
    this.addRemarks();
    await job.messages.heedNew();
    const isNew = ({ hash }: { hash: string }): boolean => !now.shown.includes(hash);
    const said = job.messages.guidance.filter(isNew);
    const attached = job.prepared.attachments.filter(({ text }) => isNew(text));
    if (said.length + attached.length > 0) {
      this.add({
        role: 'user',
        text: '',
        mark: 'caller',
        moreHash: await job.run(
          mainQueue('read the messages').describeMessages,
          job.judged,
          said,
          attached,
        ),
      });
      now.shown.push(...[...said, ...attached.map(({ text }) => text)].map(({ hash }) => hash));
    }
    // Tidying may not change behaviour, so it is too late then to act on a message.
    if (goal !== 'tidy') job.messages.markUsed();
    this.settled = copyOf(now);
    // A message that is still to be acted on is known to this run alone.
    if (isHistoryLong() && !job.messages.areOpen) throw new HistoryIsLong();
    const { contextTokens, contextIsGuessed } = job.prepared.model;
    if (!contextIsGuessed && now.tokens > NEARLY_FULL * contextTokens)
      await this.summarise(contextTokens);
  }

  async askModel(goal: Goal): Promise<Turn> {
    const { job, now } = this;
    const { step } = GOALS[goal];
    for (let isSummarised = false; ; isSummarised = true) {
      job.meter.reserveCall(job.phase);
      const request = { thread: now.thread, step, variation: job.variation };
      const turn = await job.run(modelQueue(step).converse, request);
      now.thread = { head: turn.head, pending: [] };
      if ('calls' in turn) {
        job.meter.addUsage(job.phase, turn.usage);
        now.tokens = turn.tokens;
        this.turnsSinceSummary++;
        return turn;
      }
      if (isSummarised) throw new Abandoned(TOO_SMALL);
      await this.summarise(now.tokens || job.prepared.model.contextTokens);
    }
  }

  async runTool({ head: turn }: Turn, index: number, call: CallRef): Promise<void> {
    const { job, now } = this;
    await job.task.queue.flush();
    const status = job.task.queue.handOver(call.summary, { phase: job.phase, step: this.step });
    const { thread, changeHash } = now;
    const where = { project: job.judged, testing: job.repository.testing };
    const result = await this.checkout.run(call.summary, {
      ...where,
      status,
      changeHash,
      thread,
      turn,
      index,
    });
    now.thread = { head: result.head, pending: [] };
    now.tokens += result.characters / CHARACTERS_A_TOKEN;
    if (result.changeHash !== changeHash) now.failures = {};
    now.changeHash = result.changeHash;
    if (result.failed) this.countFailure({ ...call, signature: call.signature + result.gist });
  }

  async askCaller(question: string): Promise<CallOutcome> {
    const reply = await this.job.ask(question, 'question');
    await this.job.messages.heed(reply);
    this.now.shown.push(reply.textHash);
    const said = [{ hash: reply.textHash }];
    const moreHash = await this.job.run(
      mainQueue('read the answer').describeMessages,
      this.job.judged,
      said,
      [],
    );
    return { text: `${REMARKS.asked} ${question}`, moreHash, failed: false, isFromCaller: true };
  }

  /** A reply with no tool call has no result, so it is answered only if it is refused. */
  answer(call: CallRef, { failed, isFromCaller, ...content }: CallOutcome): void {
    const mark = isFromCaller ? 'caller' : undefined;
    if (call.id !== undefined)
      this.add({ role: 'tool', callId: call.id, isError: failed, mark, ...content });
    else if (failed) this.add({ role: 'user', ...content });
    if (failed) this.countFailure(call);
  }

  /** Said before the model's next turn, once every call has its result. */
  remark(text: string): void {
    this.remarks.push(text);
  }

  private addRemarks(): void {
    for (const text of this.remarks.splice(0)) this.add({ role: 'user', text });
  }

  private add(entry: Omit<PendingEntry, 'step'>): void {
    this.now.thread.pending.push({ ...entry, step: this.step });
  }

  private countFailure({ signature, summary }: CallRef): void {
    const { [signature]: before = 0, ...others } = this.now.failures;
    const kept = Object.entries(others).slice(-MOST_FAILURES_KEPT);
    this.now.failures = Object.fromEntries([...kept, [signature, before + 1]]);
    if (before + 1 === WARN_AT) this.remark(REMARKS.repeating);
    if (before + 1 === STOP_AT) {
      throw new Abandoned(
        `the model made the same failing call ${STOP_AT} times (${summary}), though it was told so.`,
      );
    }
  }

  private async summarise(tokens: number): Promise<void> {
    const { job, now } = this;
    this.hastySummaries = this.turnsSinceSummary < 2 ? this.hastySummaries + 1 : 0;
    this.turnsSinceSummary = 0;
    if (this.hastySummaries === MOST_HASTY_SUMMARIES) throw new Abandoned(TOO_SMALL);
    job.say('compact', 'Summarising the conversation so far.');
    job.meter.reserveCall(job.phase);
    const { head, usage } = await job.run(
      modelQueue('compact').summarise,
      now.thread,
      this.step,
      tokens,
    );
    job.meter.addUsage(job.phase, usage);
    Object.assign(now, { thread: { head, pending: [] }, tokens: 0 });
    this.settled = copyOf(now);
  }

  /** A task that goes back to a phase which it never ran has no conversation from before it. */
  private latestBefore(phase: Phase): Position | undefined {
    const goesBack = PHASES.some((later) => comesBefore(phase, later) && this.starts[later]);
    return goesBack ? undefined : this.settled;
  }

  private async open(phase: Phase): Promise<Position> {
    const { job } = this;
    const { passed, failed, failing, isTooSlow } = job.base ?? {};
    const counts = `Before any change, ${passed} pass and ${failed} fail${failed ? `: ${failing}` : ''}.`;
    const head = await job.run(mainQueue('open the conversation').openConversation, job.judged, {
      step: phase === 'refinement' ? 'red' : phase,
      brief: job.brief,
      directory: job.repository.testing.directory,
      baseResult:
        job.base && (isTooSlow ? 'The whole suite is too slow: run single files.' : counts),
      patchHash: job.available[PATCH_FILE],
    });
    return { thread: { head, pending: [] }, tokens: 0, shown: [], failures: {} };
  }
}
