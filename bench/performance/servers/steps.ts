import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { now } from '../findings';
import { type Steps, TICK_MS } from '../workload';

const openGates = new Set<unknown>();
process.setMaxListeners(0).on('message', (gate) => openGates.add(gate));

export const steps: Pick<Steps, 'emptyStep' | 'awaitGate' | 'tick'> = {
  emptyStep: () => Promise.resolve(),
  async awaitGate(gate, share) {
    while (!openGates.has(gate)) await once(process, 'message');
    await sleep(share * TICK_MS);
  },
  tick: () => sleep(TICK_MS).then(now),
};
