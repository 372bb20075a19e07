import { parseConfig } from '../../../src/config';
import { canonicalRepoUrl, repoSourceProblem } from '../../../src/domain/repo-allow';

const ALLOW = ['https://git.example/acme', 'Forge.example/one/app.git', 'file:///srv/git/*'];
const problemOf = (url: string, ref?: string) => repoSourceProblem({ url, ref }, ALLOW);

test.each([
  'https://git.example/acme/app.git',
  ' HTTPS://GIT.example:443/acme/app/ ',
  'https://git.example/acme/other/../app',
  'https://forge.example/one/app',
  'file:///srv/git/my app.git',
])('%j is allowed', (url) => expect(problemOf(url)).toBeUndefined());

test.each([
  ['https://git.example/acme-two/app', /outside SPARC_REPO_ALLOW/],
  ['https://git.example.other.example/acme/app', /outside/],
  ['https://git.example:8443/acme/app', /outside/],
  ['http://git.example/acme/app', /outside/],
  ['https://git.example/acme/../other/app', /outside/],
  ['https://git.example/acme/%2e%2e/other', /outside/],
  ['https://forge.example/one/app2', /outside/],
  ['file:///srv/git/../other', /outside/],
  ['https://git.example/acme/..%2fother', /plain host and path/],
  ['https://git.example/acme/..;/other', /plain host and path/],
  ['https://git.example/acme/app?token=hunter2', /plain host and path/],
  ['file://other.example/srv/git/app', /plain host and path/],
  ['https://ada:hunter2@git.example/acme/app', /user name or password/],
  ['https://hunter2@git.example/acme/app', /user name or password/],
  ['git@git.example:acme/app.git', /must begin with/],
  ['ssh://git.example/acme/app', /must begin with/],
  ['ext::helper', /must begin with/],
  ['/srv/git/app', /must begin with/],
  ['https://git.example/acme/\napp', /must begin with/],
])('%j is refused, and not repeated', (url, cause) => {
  expect(problemOf(url)).toMatch(cause);
  expect(problemOf(url)).not.toMatch(/hunter2|\.example/);
});

test('nothing is allowed until the operator says so', () => {
  const { allow } = parseConfig({}).repo;
  expect(repoSourceProblem({ url: 'https://git.example/a' }, allow)).toMatch(
    /set SPARC_REPO_ALLOW/,
  );
});

test('the URL that is fetched is the one that was checked', () => {
  expect(canonicalRepoUrl(' HTTPS://Git.example/acme/x/..//app/')).toBe(
    'https://git.example/acme/app',
  );
});

test('a ref is a name, never an option or a refspec', () => {
  const url = 'https://git.example/acme/app';
  for (const ref of ['main', ' v1.2.0 ', 'refs/pull/7/head', 'fix/größe', 'a'.repeat(40)]) {
    expect(problemOf(url, ref)).toBeUndefined();
  }
  for (const ref of ['--all', '+main', 'a:b', 'refs/*', 'main~1', 'a..b', 'a b']) {
    expect(problemOf(url, ref)).toMatch(/ref must be/);
  }
});

test('the settings are read, and a bad entry stops the start without being repeated', () => {
  const variables = { SPARC_REPO_ALLOW: 'git.example/acme/ , file:///srv', SPARC_REPO_MAX_MB: '2' };
  expect(parseConfig(variables).repo).toMatchObject({
    allow: ['https://git.example/acme', 'file:///srv'],
    maxBytes: 2 * 2 ** 20,
  });
  for (const entry of ['*', '*.example', 'https://ada:hunter2@git.example', 'ssh://git.example']) {
    expect(() => parseConfig({ SPARC_REPO_ALLOW: entry })).toThrow(
      /^SPARC_REPO_ALLOW takes (?!.*hunter2)/,
    );
  }
});
