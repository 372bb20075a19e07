import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseConfig, type Variables } from '../../../src/config';
import { readEnvFile } from '../../../src/config/reader';

const folder = mkdtempSync(join(tmpdir(), 'sparc-config-'));
afterAll(() => rmSync(folder, { recursive: true }));

const parse = (variables: Variables) => parseConfig(variables, folder);

function saved(name: string, content: string | Buffer) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

function problemWith(variables: Variables) {
  try {
    parse(variables);
  } catch (error) {
    return (error as Error).message;
  }
  return 'accepted';
}

test('with nothing set, the server is local and a provider key selects no paid model', () => {
  const config = parse({ OPENAI_API_KEY: 'sk-1', PORT: '' });
  expect(config).toMatchObject({
    role: 'all',
    host: '127.0.0.1',
    port: 3000,
    dataDir: join(folder, '.sparc'),
  });
  expect(config.temporal).toMatchObject({ namespace: 'default', taskQueue: 'sparc' });
  expect([config.temporal.address, config.model.name, config.model.openai?.key]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test('spaces, quotes and letter case change nothing', () => {
  const typed = {
    PORT: ' 8080 ',
    SPARC_ROLE: 'API\r',
    SPARC_DEDUPE: '"False"',
    SPARC_MODEL: 'Ollama: qwen',
    SPARC_API_KEYS: ' a : K1 , b:k:2,',
  };
  const clean = {
    PORT: '8080',
    SPARC_ROLE: 'api',
    SPARC_DEDUPE: 'false',
    SPARC_MODEL: 'ollama:qwen',
    SPARC_API_KEYS: 'a:K1,b:k:2',
  };
  const chosen = expect.objectContaining({ SPARC_MODEL: 'ollama:qwen' });
  expect(parse(typed)).toEqual({ ...parse(clean), chosen });
  expect(parse(clean)).toMatchObject({
    port: 8080,
    agent: { dedupe: false },
    http: {
      apiKeys: [
        { caller: 'a', key: 'K1' },
        { caller: 'b', key: 'k:2' },
      ],
    },
  });
});

const DOT_ENV = 'PORT=4000\r\n# note\r\nexport sparc_role = api \r\n';
test.each([
  ['UTF-8 with a BOM', Buffer.from(`\ufeff${DOT_ENV}`)],
  ['UTF-16 with a BOM', Buffer.from(`\ufeff${DOT_ENV}`, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(`\ufeff${DOT_ENV}`, 'utf16le').swap16()],
])('a .env saved as %s loses no setting', (_, bytes) => {
  expect(parse(readEnvFile(saved('encoded.env', bytes)))).toMatchObject({
    port: 4000,
    role: 'api',
  });
});

test('a .env that is not text is refused, and a folder of that name is passed over', () => {
  expect(() => readEnvFile(saved('binary.env', Buffer.from([80, 0xff, 1, 2])))).toThrow(
    'Save it as UTF-8',
  );
  mkdirSync(join(folder, 'venv.env'));
  expect(readEnvFile(join(folder, 'venv.env'))).toEqual({});
});

test('overrides beat the environment, which beats .env, and an empty value means the default', () => {
  saved('.env', 'PORT=1\nSPARC_TASK_QUEUE=file\nSPARC_ROLE=api\nSPARC_HOST=::1');
  const script = `console.log(JSON.stringify(require(process.argv[1]).loadConfig({ PORT: 3, SPARC_HOST: '' })))`;
  const printed = execFileSync(
    process.execPath,
    ['-e', script, require.resolve('#dist/src/config/index.js')],
    {
      cwd: folder,
      env: { PORT: '2', SPARC_TASK_QUEUE: 'environment' },
    },
  );
  expect(JSON.parse(String(printed))).toMatchObject({
    port: 3,
    role: 'api',
    host: '127.0.0.1',
    temporal: { taskQueue: 'environment' },
  });
});

test.each([
  ['PORT', '65536'],
  ['PORT', '0x50'],
  ['SPARC_HOST', 'localhost:3000'],
  ['SPARC_ROLE', 'hunter2'],
  ['SPARC_DEDUPE', 'hunter2'],
  ['SPARC_MODEL', 'sk-hunter2'],
  ['SPARC_MODEL_KEY', 'hunter2\nX-Other: 1'],
  ['SPARC_MODEL_URL', 'http://me:hunter2@host/v1'],
  ['SPARC_MODEL_CONTEXT', '8k'],
  ['SPARC_PUBLIC_URL', 'example.com'],
  ['SPARC_DATABASE_URL', 'mysql://me:hunter2@host/db'],
  ['SPARC_API_KEYS', 'hunter2'],
  ['SPARC_API_KEYS', ':hunter2'],
  ['SPARC_API_KEYS', ','],
  ['SPARC_API_KEYS', 'a:hunter2,b:hunter2'],
  ['SPARC_API_KEYS', 'a:hunter2 b:other'],
  ['SPARC_OIDC_ISSUER', 'https://login.example'],
  ['SPARC_SHARED_NAMESPACES', 'errors:*'],
  ['SPARC_AGENTS_FILE', 'missing.json'],
  ['SPARC_PING_SECONDS', '0.0001'],
  ['SPARC_MEMORY_SWEEP_SECONDS', '9999999999'],
  ['TEMPORAL_ADDRESS', 'http://host:7233'],
  ['TEMPORAL_TLS_CLIENT_KEY_DATA', 'hunter2'],
])('%s=%j stops the start, by name and without its value', (name, value) => {
  expect(problemWith({ [name]: value })).toContain(name);
  expect(problemWith({ [name]: value })).not.toContain('hunter2');
});

test('all bad settings are named at once', () => {
  expect(problemWith({ PORT: 'x', SPARC_ROLE: 'x' }).split('\n')).toHaveLength(2);
});

test('an address beyond loopback is never open by accident', () => {
  for (const SPARC_HOST of [
    '0.0.0.0',
    '::',
    '192.0.2.1',
    '127.example.com',
    'localhost.example.com',
  ]) {
    expect(problemWith({ SPARC_HOST })).toContain('SPARC_HOST');
    expect(problemWith({ SPARC_HOST, SPARC_API_KEY: 'for-the-client' })).toContain('SPARC_HOST');
  }
  for (const variables of [
    { SPARC_HOST: 'LocalHost' },
    { SPARC_HOST: '[::1]' },
    { SPARC_HOST: '127.0.0.2' },
    { SPARC_HOST: '0.0.0.0', SPARC_API_KEYS: 'a:k' },
    {
      SPARC_HOST: '0.0.0.0',
      SPARC_OIDC_ISSUER: 'https://login.example/',
      SPARC_OIDC_AUDIENCE: 'a',
    },
    { SPARC_HOST: '0.0.0.0', SPARC_ALLOW_ANONYMOUS: 'true' },
    { SPARC_HOST: '0.0.0.0', SPARC_ROLE: 'worker' },
  ]) {
    expect(problemWith(variables)).toBe('accepted');
  }
});

test("another program's Temporal credentials are not sent to the embedded server", () => {
  const variables = {
    TEMPORAL_API_KEY: 'key',
    TEMPORAL_TLS_SERVER_CA_CERT_PATH: saved('ca.pem', '-----BEGIN X'),
  };
  expect(parse(variables).temporal).not.toHaveProperty('apiKey');
  expect(parse(variables).temporal).not.toHaveProperty('tls');
  expect(parse({ ...variables, TEMPORAL_ADDRESS: 'host' }).temporal).toMatchObject({
    address: 'host:7233',
    apiKey: 'key',
    tls: { serverRootCACertificate: Buffer.from('-----BEGIN X') },
  });
});

test('paths, grants, seconds and the agents file arrive in the form that their parts take', () => {
  saved('agents.json', Buffer.from('\ufeff[{"id":"x"}]', 'utf16le'));
  expect(
    parse({
      SPARC_DATA_DIR: '~/data',
      SPARC_MODEL: 'local:m.gguf',
      SPARC_AGENTS_FILE: 'agents.json',
      SPARC_SHARED_NAMESPACES: 'team:a, team:b, all:*',
      SPARC_SANDBOX_SECONDS: '2.5',
      SPARC_APIKEYS: 'a:k',
    }),
  ).toMatchObject({
    dataDir: join(homedir(), 'data'),
    model: { name: `local:${join(folder, 'm.gguf')}` },
    agentsFile: [{ id: 'x' }],
    agent: { sharedNamespaces: { team: ['a', 'b'], all: ['*'] } },
    sandbox: { timeLimitMs: 2500 },
    unknownVariables: ['SPARC_APIKEYS'],
  });
});
