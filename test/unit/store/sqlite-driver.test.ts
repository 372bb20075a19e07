import Sqlite from 'better-sqlite3';
import { requireSqliteDriver } from '../../../src/store/sqlite-driver';

test('a driver without its native part names the rebuild, not the data folder', () => {
  const open = () => new Sqlite(':memory:', { nativeBinding: '/absent/better_sqlite3.node' });
  expect(() => requireSqliteDriver(open)).toThrow('npm rebuild better-sqlite3');
  expect(() => requireSqliteDriver()).not.toThrow();
});
