import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'pg';
import { familyOf, signal } from '../support/processes';
import { chance, deal, pick, TASKS } from './chance';
import type { Cluster, Member } from './cluster';
import type { Customer } from './customer';
import type { ModelCall } from './flaky-model';
import type { Kind } from './jobs';

/** Each blow, and a kind of task that gives it something to hit. */
const BLOWS = {
  'worker in a test run': 'fails',
  'worker in a command': 'agent',
  'workers once a reply is stored': 'designs',
  api: 'designs',
  temporal: 'designs',
  postgres: 'designs',
} satisfies Record<string, Kind>;

type Blow = keyof typeof BLOWS;

export const ALL_BLOWS = Object.keys(BLOWS) as Blow[];

const ROUNDS = Math.ceil(TASKS / 50);
const KILLS = ALL_BLOWS.length * ROUNDS;
/** After these, the first replica and the first worker are spared, so that a leak in them shows. */
const KILLS_OF_ANYONE = ALL_BLOWS.length * Math.ceil(ROUNDS / 5);
/** A task makes about three calls, so the kills are over somewhat before the work is. */
const CALLS_BETWEEN_KILLS = (TASKS * 2.7) / (KILLS + 1);
const LONGEST_LOCK_MS = 5000;

/**
 * Kills by the progress of the work and not by the clock, so that on any machine each blow falls
 * on something. A victim may still be down when the next one dies.
 */
export class Killer {
  readonly kills: Blow[] = [];
  /** When each attempt that was under way may have been lost. */
  readonly lossesAt: number[] = [];
  /** A kind of task for the next blow to hit, until each kind of blow has fallen. */
  wants?: Kind;

  constructor(
    private readonly cluster: Cluster,
    private readonly calls: ModelCall[],
    private readonly customers: Set<Customer>,
  ) {}

  /** Resolves once every victim is up again. */
  async run(stop: AbortSignal) {
    const restarts: Promise<void>[] = [];
    for (let index = 0; index < KILLS && !stop.aborted; index++) {
      const blow = deal(ALL_BLOWS, index, 'victim');
      this.wants = index < ALL_BLOWS.length ? BLOWS[blow] : undefined;
      const mayHitAnyone = index < KILLS_OF_ANYONE;
      if (blow === 'workers once a reply is stored' && !mayHitAnyone) continue;
      const due = (index + chance('moment', index)) * CALLS_BETWEEN_KILLS;
      const isDue = () => this.calls.filter(({ state }) => state === 'whole').length >= due;
      let victims: Member[] = [];
      while (victims.length === 0 && !stop.aborted) {
        await sleep(100);
        if (isDue()) victims = await this.strike(blow, index, mayHitAnyone);
      }
      if (victims.length === 0) break;
      if (blow !== 'api' && blow !== 'postgres') this.lossesAt.push(Date.now());
      this.kills.push(blow);
      for (const victim of victims) {
        const restart = sleep(500 + 5500 * chance('downtime', index)).then(victim.start);
        restart.catch(() => undefined);
        restarts.push(restart);
      }
    }
    this.wants = undefined;
    await Promise.all(restarts);
  }

  /** Gives those that it killed: nobody, unless they had something to lose right now. */
  private async strike(blow: Blow, index: number, mayHitAnyone: boolean): Promise<Member[]> {
    if (blow === 'workers once a reply is stored') return this.killOnceStored();
    const victim = this.aim(blow, index, mayHitAnyone ? 0 : 1);
    await victim?.kill();
    return victim ? [victim] : [];
  }

  private aim(blow: Blow, index: number, spared: number): Member | undefined {
    const open = <T extends Member>(all: T[]) => all.slice(spared).filter(({ isUp }) => isUp);
    if (blow === 'api') {
      const streaming = [...this.customers].map(({ streamingFrom }) => streamingFrom);
      const busy = open(this.cluster.apis).filter(({ url }) => streaming.includes(url));
      return pick(busy, 'member', index);
    }
    if (blow === 'temporal' || blow === 'postgres') {
      return this.isMidCall() && this.cluster[blow].isUp ? this.cluster[blow] : undefined;
    }
    // The program is stopped first. Like one that hangs, it will never end of itself.
    const program = blow === 'worker in a command' ? 'sleep' : 'deno';
    return open(this.cluster.workers).find((worker) =>
      familyOf(worker.pid()).some(({ pid, name }) => name === program && signal(pid, 'SIGSTOP')),
    );
  }

  /**
   * Chance seldom hits the few milliseconds between a reply's commit and the end of its activity.
   * A lock on the table of content holds the worker there. It is not known which, so both die.
   */
  private async killOnceStored(): Promise<Member[]> {
    const { postgres, workers, databaseUrl } = this.cluster;
    if (![postgres, ...workers].every(({ isUp }) => isUp) || !this.isMidCall()) return [];
    const database = new Client(databaseUrl);
    await database.connect();
    try {
      await database.query('begin; lock table blobs in share mode');
      const stored = 'select from stored_replies where at > now()';
      for (const deadline = Date.now() + LONGEST_LOCK_MS; Date.now() < deadline; await sleep(50)) {
        if (!(await database.query(stored)).rowCount) continue;
        await Promise.all(workers.map((worker) => worker.kill()));
        return workers;
      }
      return [];
    } finally {
      await database.end();
    }
  }

  private isMidCall() {
    return this.calls.some(({ state, fault }) => state === 'streaming' && !fault);
  }
}
