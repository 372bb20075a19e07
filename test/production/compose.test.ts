import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseConfig } from '../../src/config';
import { SERVER_VERSION } from '../../src/temporal/embedded';
import { composeServices, readImage, ROOT } from './compose';
import { SECRETS } from './topology';

const services: Record<string, any> = composeServices(SECRETS);
const read = (file: string) => readFileSync(join(ROOT, file), 'utf8');

test.each(Object.keys(SECRETS))('Compose refuses to start without %s', (name) => {
  expect(() => composeServices({ ...SECRETS, [name]: '' })).toThrow(name);
});

test('images are pinned, and Temporal to the version that the tests run', () => {
  const bases = [...read('Dockerfile').matchAll(/^FROM (\S+)/gm)].map((match) => match[1]);
  const images = Object.values(services).flatMap(({ image }) => image ?? []);
  for (const image of [...bases, ...images]) expect(image).toMatch(/:\d+\.\d+/);
  for (const name of ['temporal', 'temporal-schema', 'temporal-namespace']) {
    expect(services[name].image.split(':')[1]).toBe(SERVER_VERSION);
  }
  expect(read('Dockerfile')).toContain(/^pytest==\S+/m.exec(read('.ci/requirements.txt'))![0]);
});

test('only the API and the UI are published, on loopback, and all that stays up has a health check', () => {
  const published = Object.entries(services).flatMap(([name, { ports = [] }]) =>
    ports.map((port: any) => `${name} ${port.host_ip}`),
  );
  expect(published.sort()).toEqual(['api 127.0.0.1', 'temporal-ui 127.0.0.1']);
  const unchecked = Object.values(services).filter(
    (it) => it.image && it.restart && !it.healthcheck,
  );
  expect(unchecked).toEqual([]);
});

test('every mounted file exists, and the build copies nothing that .dockerignore keeps out', () => {
  const mounts = Object.values(services).flatMap(({ volumes = [] }) => volumes);
  const copied = [...read('Dockerfile').matchAll(/^COPY (?!--)(.*) \S+$/gm)].flatMap((match) =>
    match[1]!.split(' '),
  );
  const admitted = [...read('.dockerignore').matchAll(/^!(.*)$/gm)].map((match) => match[1]);
  expect(copied.sort()).toEqual(admitted.sort());
  const paths = [
    ...mounts.filter(({ type }) => type === 'bind').map(({ source }) => source),
    ...copied.map((path) => join(ROOT, path)),
  ];
  expect(paths.filter((path) => !existsSync(path))).toEqual([]);
});

test.each(['api', 'worker'])('the %s runs unprivileged, with authentication on', (role) => {
  const image = readImage();
  expect(image.user).toMatch(/^[1-9]\d*:/);
  expect(services[role]).toMatchObject({ read_only: true, cap_drop: ['ALL'] });
  expect(parseConfig({ ...image.environment, ...services[role].environment })).toMatchObject({
    role,
    host: '0.0.0.0',
    http: { apiKeys: [{ caller: 'ana' }], allowAnonymous: false },
    unknownVariables: [],
  });
});
