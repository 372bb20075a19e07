import { PermanentError } from '../src/domain/errors';
import { withReadableFailures } from './failures';
import { createTaskActivities, type TaskDependencies } from './task-activities';

export { whileHeartbeating } from './heartbeat';

export type ActivityDependencies = TaskDependencies;

/** All that a worker registers. `own` holds the activities of users' skills. */
export function createActivities(deps: ActivityDependencies, own: object = {}): object {
  const builtIn = { ...createTaskActivities(deps) };
  const taken = Object.keys(own).find((name) => Object.hasOwn(builtIn, name));
  if (taken !== undefined) {
    throw new PermanentError(
      `The activity name ${taken} is taken by a built-in one. Rename yours.`,
    );
  }
  return { ...withReadableFailures(builtIn), ...withReadableFailures(own) };
}
