import { defineSignal, log, setHandler } from '@temporalio/workflow';
import { isPhase, PHASES, type Phase } from '../../src/domain/sparc/phases';
import { SIGNALS } from '../../src/domain/workflow-contract';

export interface PhaseChange {
  /** Absent: the phase that the task is in. */
  phase?: Phase;
  guidance?: string;
  from: string;
}

/** Reads a `SteeringSignal`, or whatever an operator typed in its place. */
function changeIn(signal: unknown): PhaseChange | undefined {
  const asPhase = (value: unknown): unknown =>
    typeof value === 'string' ? value.trim().toLowerCase() : value;
  const text = (value: unknown): string | undefined =>
    typeof value === 'string' && value.trim() ? value : undefined;

  const typed = isPhase(asPhase(signal)) ? { phase: signal } : { guidance: signal };
  const fields = (typeof signal === 'object' && signal ? signal : typed) as Record<string, unknown>;
  const phase = asPhase(fields.phase) ?? undefined;
  if (phase !== undefined && !isPhase(phase)) return undefined;
  return { phase, guidance: text(fields.guidance), from: text(fields.from) ?? 'operator' };
}

/** The `setPhase` and `retry` signals. Of several that wait, the last one counts. */
export class Steering {
  /** A retry means something only while the task waits. */
  isWaiting = (): boolean => false;
  private change?: PhaseChange;

  constructor() {
    setHandler(
      defineSignal<[unknown]>(SIGNALS.setPhase),
      (signal) => {
        const change = changeIn(signal);
        if (change?.phase) this.change = change;
        else log.warn(`Ignored a setPhase signal. Send one of: ${PHASES.join(', ')}.`);
      },
      { description: 'Moves the task to a phase. Data: "architecture"' },
    );
    setHandler(
      defineSignal<[unknown]>(SIGNALS.retry),
      (signal) => {
        const change = changeIn(signal);
        if (change && this.isWaiting()) this.change = change;
        else log.warn('Ignored a retry signal. It needs a paused task, and a known phase or none.');
      },
      { description: 'Redoes the phase of a paused task. Data: none, or "guidance"' },
    );
  }

  readonly hasChange = (): boolean => this.change !== undefined;

  take(): PhaseChange | undefined {
    const { change } = this;
    this.change = undefined;
    return change;
  }
}
