import { PermanentError } from '../src/domain/errors';
import { createChildTaskActivities } from './task/child-task-activities';
import { withReadableFailures } from './failures';
import { waitingForRoom } from './full-disk';
import { lendStore } from './task/skill-files';
import { createSparcActivities, type SparcDependencies } from './sparc-activities';
import { createTaskActivities, type TaskDependencies } from './task/task-activities';

export { whileHeartbeating } from './heartbeat';
export { createWebhookActivities, type WebhookActivityDeps } from './task/webhook-activities';

export type ActivityDependencies = TaskDependencies & SparcDependencies;

/** All that a worker registers on the task queue. `own` holds the activities of users' skills. */
export function createActivities(deps: ActivityDependencies, own: object = {}): object {
  const builtIn = {
    ...createTaskActivities(deps),
    ...createChildTaskActivities(deps),
    ...createSparcActivities(deps),
  };
  const taken = Object.keys(own).find((name) => Object.hasOwn(builtIn, name));
  if (taken !== undefined) {
    throw new PermanentError(
      `The activity name ${taken} is taken by a built-in one. Rename yours.`,
    );
  }
  return {
    ...withReadableFailures(waitingForRoom(builtIn, deps.store)),
    ...withReadableFailures(own, () => lendStore(deps.store)),
  };
}
