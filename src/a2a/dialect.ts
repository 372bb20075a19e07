import { ProtocolError } from './errors';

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

/** Undefined when the caller named no version. */
export function requestedDialect(version: string | undefined): Dialect | undefined {
  if (!version?.trim()) return undefined;
  const dialect = findDialect(version);
  if (dialect) return dialect;
  throw new ProtocolError(
    'VERSION_NOT_SUPPORTED',
    `A2A version ${JSON.stringify(version.slice(0, 40))} is not supported. Use 1.0 or 0.3.`,
    { metadata: { supportedVersions: '1.0,0.3' } },
  );
}
