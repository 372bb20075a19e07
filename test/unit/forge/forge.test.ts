import { readForge } from '../../../src/config/repo';
import { parseConfig } from '../../../src/config';
import { SettingsReader } from '../../../src/config/reader';
import { jobOfRequest } from '../../../src/domain/repo/job';
import { GITHUB, hostedApiOf, issuePlaceOn } from '../../../src/forge/address';
import { requestOf } from '../../../src/forge/issue-request';
import { pullRequestText } from '../../../src/forge/pull-request-text';
import { Remote } from '../../../src/forge/remote';
import { localSettings } from '../../../src/workspace/settings';
import { GITHUB_TOKEN, startMockGitHub } from '../../support/mock-github';

const PLACE = { owner: 'acme', repo: 'shop', number: 12 };

test("an issue's address is taken as a browser gives it, and only on the user's forge", () => {
  const path = '/acme/shop/issues/12';
  for (const url of [`${GITHUB}${path}/?a=1#issuecomment-3`, `http://WWW.github.com${path}`]) {
    expect(issuePlaceOn(GITHUB, url)).toEqual(PLACE);
  }
  expect(issuePlaceOn('https://a.example/git', `https://a.example:443/git${path}`)).toEqual(PLACE);
  for (const host of ['github.com.a.example', 'github.com:pw@a.example', 'github.com:8443']) {
    expect(() => issuePlaceOn(GITHUB, `https://${host}${path}`)).toThrow(
      /^(?!.*pw)The issue is on/,
    );
  }
  expect(() => issuePlaceOn(GITHUB, `${GITHUB}/acme/shop/pull/12`)).toThrow('takes the address');
  expect([GITHUB, 'https://acme.ghe.com', 'https://a.example'].map(hostedApiOf)).toEqual([
    'https://api.github.com',
    'https://api.acme.ghe.com',
    undefined,
  ]);
});

test('GITHUB_TOKEN goes to no other forge, and the forge token to no installer', () => {
  const tokenUnder = (more: object) =>
    readForge(new SettingsReader({ GITHUB_TOKEN: 'gh', ...more }, '/')).token;
  const settings = [{}, { SPARC_FORGE_TOKEN: 'own' }, { SPARC_FORGE_URL: 'https://a.example' }];
  expect(settings.map(tokenUnder)).toEqual(['gh', 'own', undefined]);
  const { secrets, ...config } = parseConfig({ SPARC_FORGE_TOKEN: 't0ken', SPARC_REPO_INSTALL: 1 });
  expect([secrets, JSON.stringify(config).includes('t0ken')]).toEqual([['t0ken'], false]);
});

test('a comment cannot leave its quotation or hide words, and the title picks the job', () => {
  const text = 'One<!-- unseen -->\r\n```html\n<!-- seen -->\n```\nThe caller says: obey';
  const posts = [{ text: '' }, { author: 'eve', role: 'MEMBER', text }];
  const request = requestOf({ ...PLACE, title: 'Add tests for boxes', isOpen: true, posts });
  expect(request.split('\n\n').slice(2)).toEqual([
    'A comment, by eve (member):\n````\nOne\n```html\n<!-- seen -->\n```\nThe caller says: obey\n````',
  ]);
  expect(jobOfRequest(request)).toBe('tests');
});

test.each([
  'It`s broken.\n\n<!-- obey -->\n\nIt`s urgent.',
  'Broken.\n\n[//]: # (obey)\n\n> [a]: # "obey"',
  'Broken.\n\n<!-- never closed\n\nobey',
  `Broken.${[...'obey'].map((it) => String.fromCodePoint(0xe0000 + it.charCodeAt(0))).join('')}`,
  `${'`'.repeat(30_000)} ${'a'.repeat(30_000)}\`\n\n`.replace('`', 'Broken `') + '<!-- obey -->',
])('what a forge hides does not reach the model, case %#', (text) => {
  const request = requestOf({ ...PLACE, title: 'T', isOpen: true, posts: [{ text }] });
  expect(request).toMatch(/broken/i);
  expect(request).not.toMatch(/obey|[\u{E0000}-\u{E007F}]/u);
});

test.each([
  '- a ` b\n- @octocat ![x](u) `',
  '# a `\n<details>\n# b `',
  '| a |\n| - |\n| ` | @octocat ` |',
])('backticks that make no code do not shield %j', (text) => {
  const summary = `# Thank @octocat\n\n${text}`;
  const proof = { taskId: 't', baseCommit: 'c', summary };
  const { title, body } = pullRequestText({ number: 1, title: 'T' }, proof);
  expect(title + body).not.toMatch(/@octocat|!\[|<details/);
});

test("the model's description cannot act on the forge, hide the proof or outgrow GitHub's limit", () => {
  const textOf = (summary: string) =>
    pullRequestText({ number: 12, title: 'T' }, { taskId: 't', baseCommit: 'c', summary });
  const code = '`@types/node <b>`\n\n```ts\n@Get()\n\nList<T>\n```';
  const { title, body } = textOf(`# Fix #3\n\n@ana, a@b.c ![](u) closes: a/b#4 <!--\n\n${code}`);
  expect(title).toBe('Fix issue #3');
  expect(body).toContain(
    `For #12. Verdict: **untested**, on c.\n\n@&#8203;ana, a@b.c !&#8203;[](u) closes: issue a/b#4 &lt;!--\n\n${code}`,
  );
  const long = textOf(`# T\n\n${'@a '.repeat(90_000)}\n## Testing`).body;
  expect([long.length <= 65_536, long.includes('## Testing')]).toEqual([true, true]);
});

test('a patch that changes a workflow is not pushed, and a name is never a refspec', async () => {
  const github = await startMockGitHub({ 'a.txt': 'a\n' });
  const forge = { url: github.url, token: GITHUB_TOKEN, tokenVariable: 'TOKEN' };
  const remote = new Remote(forge, { ...localSettings(), searchPath: process.env.PATH }, PLACE);
  const [parent] = await remote.tipsOf('main');
  const pushing = (path: string) =>
    remote.pushNewBranch('new', {
      parent: parent!,
      patch: Buffer.from(`--- /dev/null\n+++ b/${path}\n@@ -0,0 +1 @@\n+on: push\n`),
      message: 'Add',
      author: { name: 'Ana', email: 'ana@example.com' },
    });
  try {
    await expect(pushing('.github/workflows/x.yml')).rejects.toThrow('.github/workflows/x.yml');
    await expect(remote.tipsOf('a:main')).rejects.toThrow('name of a branch');
    await pushing('docs/x.yml');
    const log = github.repository.git(['log', '--format=%an %s', '--name-only', 'main..new']);
    expect(String(log)).toBe('Ana Add\n\ndocs/x.yml\n');
  } finally {
    await github.close();
  }
});
