import { setTimeout as sleep } from 'node:timers/promises';
import { signal } from '../support/processes';
import { chance, deal, pick, TASKS } from './chance';
import type { Cluster, Member } from './cluster';
import type { Customer } from './customer';
import type { ModelCall } from './flaky-model';

export const VICTIMS = ['worker', 'api', 'temporal', 'postgres'] as const;

type Victim = (typeof VICTIMS)[number];

const KILLS = VICTIMS.length * Math.ceil(TASKS / 40);
/** A task makes about six calls, so the kills are over somewhat before the work is. */
const CALLS_BETWEEN_KILLS = (TASKS * 5) / (KILLS + 1);

/**
 * Kills by the progress of the work and not by the clock, so that on any machine each blow falls
 * on something. A victim may still be down when the next one dies.
 */
export class Killer {
  readonly kills: Victim[] = [];
  /** When each attempt that was under way may have been lost. */
  readonly lossesAt: number[] = [];
  isDone = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly calls: ModelCall[],
    private readonly customers: Customer[],
    private readonly stop: AbortSignal,
  ) {}

  async run() {
    const restarts: Promise<void>[] = [];
    for (let index = 0; index < KILLS && !this.stop.aborted; index++) {
      const kind = deal(VICTIMS, index, 'victim');
      const due = (index + chance('moment', index)) * CALLS_BETWEEN_KILLS;
      const isDue = () => this.calls.filter(({ state }) => state === 'whole').length >= due;
      let victim: Member | undefined;
      while (!(victim = isDue() ? this.aim(kind, index) : undefined)) {
        if (this.stop.aborted) break;
        await sleep(40);
      }
      if (!victim) break;
      await victim.kill();
      if (kind === 'worker' || kind === 'temporal') this.lossesAt.push(Date.now());
      this.kills.push(kind);
      const restart = sleep(500 + 5500 * chance('downtime', index)).then(victim.start);
      restart.catch(() => undefined);
      restarts.push(restart);
    }
    this.isDone = true;
    await Promise.all(restarts);
  }

  /** A victim that has something to lose right now. */
  private aim(kind: Victim, index: number): Member | undefined {
    const { apis, workers } = this.cluster;
    const oneOf = <T extends Member>(members: T[]): T | undefined =>
      pick(
        members.filter(({ isUp }) => isUp),
        'member',
        index,
      );
    if (kind === 'api') {
      const streaming = this.customers.map(({ streamingFrom }) => streamingFrom);
      return oneOf(apis.filter(({ url }) => streaming.includes(url)));
    }
    if (kind !== 'worker') {
      const isMidCall = this.calls.some(({ state, fault }) => state === 'streaming' && !fault);
      return isMidCall ? oneOf([this.cluster[kind]]) : undefined;
    }
    // Its tests are stopped first. Like tests that hang, they will never end of themselves.
    return workers.find(
      ({ isUp, sandboxes }) =>
        isUp && sandboxes().some(({ pid, name }) => name === 'deno' && signal(pid, 'SIGSTOP')),
    );
  }
}
