import type { Model } from '../../../src/domain/ports/model';
import { TICKS, tickText } from '../workload';
import { steps } from './steps';

/** Writes a specification as the skill `ticks` writes its events, for a request "gate GATE SHARE". */
export const tickingModel: Model = {
  prepare: () =>
    Promise.resolve({ name: 'ticking', contextTokens: 8192, takesPrefix: false, concurrency: 100 }),
  async generate({ step, prompt }, call) {
    if (step === 'specification') {
      const [, gate = '', share] = /gate (\S+) ([\d.]+)/.exec(prompt) ?? [];
      await steps.awaitGate(gate, Number(share));
      for (let index = 0; index < TICKS; index++) {
        call?.onText?.(tickText(index, await steps.tick()));
      }
      // Else one task's next steps would compete with another's last event.
      await steps.tick();
    }
    return { text: '1. It ticks.', cutOff: false, inputTokens: 1, outputTokens: 1, durationMs: 1 };
  },
  health: () => Promise.resolve({ ok: true, detail: 'It ticks.' }),
  close: () => Promise.resolve(),
};
