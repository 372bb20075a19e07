export type Dialect = '1.0' | '0.3';

export const SPARC_EXTENSION = 'urn:durable-sparc:v1';

const DIALECTS = new Map<string, Dialect>([
  ['1.0', '1.0'],
  ['0.3', '0.3'],
  ['0.2', '0.3'],
]);

/** The dialect of an `A2A-Version` value, if it is one that is served. */
export function findDialect(version: string | undefined): Dialect | undefined {
  return DIALECTS.get(/^(\d+\.\d+)(?:\.\d+)?$/.exec(version?.trim() ?? '')?.[1] ?? '');
}
