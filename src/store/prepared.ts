import type { Compilable, CompiledQuery } from 'kysely';
import type { Db } from './database';

/** Stands for an argument while a query is built. */
class Slot {
  constructor(readonly name: string | symbol) {}
}

const SLOTS = new Proxy({}, { get: (_, name) => new Slot(name) });

/**
 * A query that is built once for each kind of database, since building one costs more than running it.
 * `build` gets stand-ins for the arguments: it may pass each on as a value, and do nothing else.
 */
export function prepared<Args extends object, Row>(
  build: (db: Db, args: Args) => Compilable<Row>,
): (db: Db, args: Args) => Promise<Row[]> {
  const byKind = new Map<unknown, CompiledQuery<Row>>();
  return async (db, args) => {
    const kind = db.introspection.constructor;
    let query = byKind.get(kind);
    if (!query) byKind.set(kind, (query = build(db, SLOTS as Args).compile()));
    const parameters = query.parameters.map((value) =>
      value instanceof Slot ? args[value.name as keyof Args] : value,
    );
    return (await db.executeQuery<Row>({ ...query, parameters })).rows;
  };
}
