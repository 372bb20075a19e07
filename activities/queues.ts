/**
 * An activity says where it runs by its return type, and a workflow can reach it only there:
 *
 *     runTests(request: TrialRequest): OnSandboxQueue<Trial>;
 *
 * Model calls and sandbox runs each have a task queue and slots of their own. So a step that waits
 * for one holds nothing that the other needs, and waits in Temporal, where any worker can take it.
 */
interface RunsAt<Place, Result> extends Promise<Result> {
  /** For the compiler alone. */
  readonly place?: Place;
}

export type OnModelQueue<Result> = RunsAt<'model', Result>;
export type OnSandboxQueue<Result> = RunsAt<'sandbox', Result>;
/** May take long, but needs neither a model call's slot nor a sandbox's. */
export type OnMainQueue<Result> = RunsAt<'main', Result>;
/** A local activity, which only reads and writes the store. */
export type Quick<Result> = RunsAt<'quick', Result>;

type PlaceOf<Activity> = Activity extends (...args: never[]) => infer Result
  ? Result['place' & keyof Result]
  : never;

/** The activities that are declared to run at a place. One that declares none is at none. */
export type DeclaredAt<Place, Activities> = {
  [
    Name in keyof Activities as Place extends PlaceOf<Activities[Name]> ? Name : never
  ]: Activities[Name];
};
