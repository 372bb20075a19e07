import { condition } from '@temporalio/workflow';
import { Meter } from '../../../src/domain/sparc/budget';
import { DEFAULT_BUDGET } from '../../../src/domain/sparc/options';
import { withinTimeBudget } from '../../../workflows/sparc/time-budget';
import { storeIsUp } from '../../../workflows/task/journal';

jest.mock('@temporalio/workflow', () => ({ condition: jest.fn() }));
jest.mock('../../../workflows/task/journal', () => ({ storeIsUp: jest.fn() }));

const DAY_MS = 86_400_000;

/** Runs a phase that takes `workMs`, on a clock where the first timer wakes `lateMs` late. */
async function runPhase(maxSeconds: number, workMs: number, lateMs = 0) {
  jest.useFakeTimers({ now: 0 });
  let worked = 0;
  jest.mocked(condition).mockImplementation(async (_isOver, timeout?: any) => {
    const step = Math.min(timeout, workMs - worked);
    jest.setSystemTime(Date.now() + step + (worked === 0 ? lateMs : 0));
    worked += step;
    return (worked === workMs) as any;
  });
  const budget = { ...DEFAULT_BUDGET, maxSeconds };
  const job: any = { phase: 'refinement', options: { budget }, meter: new Meter(budget) };
  const inTime = await withinTimeBudget(job, () => worked === workMs);
  return [inTime, job.meter.metrics.durationMs];
}

afterEach(() => jest.useRealTimers());

test('slices neither lose time nor let a phase run past the budget', async () => {
  expect(await runPhase(3600, 1_000_000)).toEqual([true, 1_000_000]);
  expect(await runPhase(3600, DAY_MS)).toEqual([false, 3_600_000]);
  expect(await runPhase(2, DAY_MS)).toEqual([false, 2000]);
});

test('a day without a worker does not spend the budget', async () => {
  expect(await runPhase(3600, 1_000_000, DAY_MS)).toEqual([true, 1_005_000]);
});

test('nor does a day without the database', async () => {
  jest
    .mocked(storeIsUp)
    .mockImplementationOnce(async () => jest.setSystemTime(Date.now() + DAY_MS));
  expect(await runPhase(3600, 1_000_000)).toEqual([true, 1_000_000]);
  expect(Date.now()).toBe(DAY_MS + 1_000_000);
});
