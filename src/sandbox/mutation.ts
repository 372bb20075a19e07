import type { MutationResult, SurvivingMutant, TestRun } from '../domain/ports/sandbox';
import type { ModuleMutant } from './language-tools';

// A mutant that takes this much longer than the code is taken to loop for ever.
const SLOWDOWN = 3;
const SLACK_MS = 400;

export interface MutationJob {
  code: string;
  mutants: ModuleMutant[];
  /** The run of the code as it is. */
  baseline: TestRun;
  concurrency: number;
  /** Fires when the time is up; the mutants that are running then count as not tried. */
  deadline: AbortSignal;
  run(code: string, timeLimitMs: number): Promise<TestRun>;
}

export async function tryMutants(job: MutationJob): Promise<MutationResult> {
  const { code, mutants, baseline, deadline } = job;
  const mustPass = passedNames(baseline);
  const timeLimitMs = baseline.durationMs * SLOWDOWN + SLACK_MS;
  const queue = spreadOverLines(mutants).values();
  const survivors: ModuleMutant[] = [];
  let killed = 0;

  const work = async (): Promise<void> => {
    for (const mutant of queue) {
      const mutated = code.slice(0, mutant.start) + mutant.replacement + code.slice(mutant.end);
      const passed = new Set(passedNames(await job.run(mutated, timeLimitMs)));
      if (mustPass.every((name) => passed.has(name))) survivors.push(mutant);
      else killed++;
    }
  };
  for (const worker of await Promise.allSettled(Array.from({ length: job.concurrency }, work))) {
    if (worker.status === 'rejected' && worker.reason !== deadline.reason) throw worker.reason;
  }

  const survived = survivors.sort((a, b) => a.start - b.start).map((one) => describe(code, one));
  return { killed, survived, notTried: mutants.length - killed - survived.length };
}

export function passedNames({ cases }: TestRun): string[] {
  return cases.filter(({ status }) => status === 'passed').map(({ name }) => name);
}

/** Each line's first mutant, then each one's second, so that a cut-off sample covers the file. */
function spreadOverLines(mutants: ModuleMutant[]): ModuleMutant[] {
  const seen = new Map<number, number>();
  const ranked = mutants.map((mutant) => {
    const rank = seen.get(mutant.line) ?? 0;
    seen.set(mutant.line, rank + 1);
    return { mutant, rank };
  });
  return ranked.sort((a, b) => a.rank - b.rank).map(({ mutant }) => mutant);
}

function describe(code: string, { line, start, end, replacement }: ModuleMutant): SurvivingMutant {
  const quote = (text: string): string => {
    const flat = text.replace(/\s+/g, ' ').trim();
    return `\`${flat.length > 60 ? `${flat.slice(0, 60)}…` : flat}\``;
  };
  return { line, change: `${quote(code.slice(start, end))} to ${quote(replacement)}` };
}
