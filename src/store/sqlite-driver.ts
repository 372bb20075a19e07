import Sqlite from 'better-sqlite3';
import { PermanentError } from '../domain/errors';

/** better-sqlite3 loads its native part at the first open, where a fault looks like the file's. */
export function requireSqliteDriver(open = (): Sqlite.Database => new Sqlite(':memory:')): void {
  try {
    open().close();
  } catch (error) {
    throw new PermanentError(
      'The SQLite driver is not built for this Node. Allow the install script of better-sqlite3 ("allowScripts" in package.json), and run `npm rebuild better-sqlite3`.',
      { cause: error },
    );
  }
}
