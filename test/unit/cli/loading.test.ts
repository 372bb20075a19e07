import { execFileSync } from 'node:child_process';

/** The packages that loading these built modules brings in. */
function packagesOf(...modules: string[]): string[] {
  const script = `for (const file of process.argv.slice(1)) require(file);
    console.log(Object.keys(require.cache).join('\\n'));`;
  const files = modules.map((name) => require.resolve(`#dist/src/${name}.js`));
  const loaded = execFileSync(process.execPath, ['-e', script, ...files], { encoding: 'utf8' });
  return [...loaded.matchAll(/^.*node_modules\/((?:@[^/]+\/)?[^/]+)/gm)].map(([, name]) => name!);
}

test('a command and its stack load no large package before Temporal has been started', () => {
  const packages = packagesOf('cli/program', 'app/stack-server');
  expect(packages).toEqual(expect.arrayContaining(['commander', 'pino']));
  const large = /^(?:@nestjs|@temporalio|typescript|class-validator|kysely)/;
  expect(new Set(packages.filter((name) => large.test(name)))).toEqual(new Set());
});
