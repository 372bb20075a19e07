import { proxyActivities } from '@temporalio/workflow';
import { EMPTY_STEPS, type Steps } from '../workload';

const { emptyStep } = proxyActivities<Steps>({ startToCloseTimeout: '1 minute' });

export async function bareSteps(): Promise<void> {
  for (let step = 0; step < EMPTY_STEPS; step++) await emptyStep();
}
