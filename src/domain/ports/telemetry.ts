/** One attempt of an activity. */
export interface ActivityAttempt {
  activity: string;
  workflowId: string;
  runId: string;
  attempt: number;
  /** A short write to the store, run by the workflow's own worker. */
  isLocal: boolean;
}

/** One update of a metric of Temporal's SDK: a counter's increase, a gauge's value or an observation. */
export interface TemporalMeasurement {
  metric: { name: string; kind: string; unit?: string; description?: string };
  value: number;
  attributes: Record<string, string | number | boolean>;
}

/** What a worker tells of its work. */
export interface WorkerObserver {
  aroundStep<T>(step: ActivityAttempt, run: () => Promise<T>): Promise<T>;
  onTemporalMeasurement(measurement: TemporalMeasurement): void;
}
