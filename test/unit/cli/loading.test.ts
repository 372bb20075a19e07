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

test('a stack refuses an unknown agent type before it starts anything that could resume a task', () => {
  const script = `const [{ parseConfig }, { startStackServer }, headStart] = process.argv.slice(1).map(require);
    headStart.takeHeadStart = () => Promise.reject(new Error('It started.'));
    startStackServer(parseConfig({ SPARC_AGENT_TYPE: 'typo' }), {}).catch((it) => console.log(it.message));`;
  const files = ['config/index', 'app/stack-server', 'app/head-start'].map((name) =>
    require.resolve(`#dist/src/${name}.js`),
  );
  const said = execFileSync(process.execPath, ['-e', script, ...files], { encoding: 'utf8' });
  expect(said).toMatch(/^SPARC_AGENT_TYPE takes one of/);
});
