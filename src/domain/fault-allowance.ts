const PREFIX = 'FaultAllowance';

/**
 * Temporal counts every attempt alike, so an outage or a killed worker would use them up. A retry
 * policy that lists this name has no limit of its own: the worker ends the activity after so many
 * real faults. The list of error types is the one part of a policy that can tell the worker so.
 */
export function allowanceName(faults: number): string {
  return `${PREFIX}${faults}`;
}

export function allowanceIn(errorTypes: readonly string[] = []): number | undefined {
  const name = errorTypes.find((type) => type.startsWith(PREFIX));
  return name === undefined ? undefined : Number(name.slice(PREFIX.length));
}
