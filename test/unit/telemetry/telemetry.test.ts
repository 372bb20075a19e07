import { parseConfig } from '../../../src/config';
import { UnavailableError } from '../../../src/domain/errors';
import { createHttpHandler } from '../../../src/http';
import { openStore } from '../../../src/store';
import { createInstruments, createScraper, watchTasks, withScope } from '../../../src/telemetry';
import { inScope } from '../../../src/telemetry/scope';
import { newTask, silent, status } from '../store/fixtures';

test('a start or an ending that is written again counts once, and odd labels share one series', async () => {
  const store = await openStore({ file: ':memory:', logger: silent });
  const instruments = createInstruments(undefined, silent);
  const tasks = watchTasks(store.tasks, instruments);
  const task = newTask();
  const usage = { durationMs: 1500, modelCalls: 0, inputTokens: 0, outputTokens: 0 };
  const metrics = { ...usage, phases: { 'my phase': usage } };
  const ending = status('completed', { labels: { verdict: 'my verdict' }, metrics });
  for (const key of ['end', 'end', 'a later run']) {
    await tasks.create(task);
    await tasks.append(task.id, key, [ending]);
  }
  const scrape = createScraper(store, instruments.metrics);
  expect((await scrape()).split('\n')).toEqual(
    expect.arrayContaining([
      'sparc_tasks_created_total 1',
      'sparc_tasks_ended_total{state="completed"} 1',
      'sparc_tasks{state="completed"} 1',
      'sparc_verdicts_total{verdict="other"} 1',
      'sparc_phase_seconds_sum{phase="other"} 1.5',
    ]),
  );

  await store.close();
  await expect(store.countTasks()).rejects.toThrow(UnavailableError);
  expect(await scrape()).toContain('sparc_database_up 0');
  expect(await scrape()).not.toContain('sparc_tasks{');
});

test('a log line names the task that it was written for, until that work ends', async () => {
  const lines: unknown[] = [];
  const logger = withScope({ ...silent, info: (_, context) => void lines.push(context) });
  let late!: Promise<void>;
  await inScope({ taskId: 'a', traceparent: '00-trace-span-01' }, async () => {
    await Promise.resolve();
    logger.info('own', { more: 1 });
    logger.info("another's", { taskId: 'b' });
    late = new Promise((resolve) => setTimeout(() => resolve(logger.info('late'))));
  });
  await late;
  expect(lines).toEqual([{ taskId: 'a', traceId: 'trace', more: 1 }, { taskId: 'b' }, undefined]);
});

describe('on any host', () => {
  const agent: any = { logger: silent };
  const apiKeys = [{ caller: 'ana', key: 'secret' }];
  const get = (options: object, headers = {}, host = 'localhost') =>
    createHttpHandler(agent, { metrics: async () => 'up 1\n', basePath: '/agent', ...options })(
      new Request(`http://${host}/agent/metrics`, { headers }),
    );

  test('metrics are for those who may call the agent', async () => {
    expect(await (await get({})).text()).toBe('up 1\n');
    expect((await get({}, {}, 'example.com')).status).toBe(403);
    expect((await get({ apiKeys })).status).toBe(401);
    expect((await get({ apiKeys }, { authorization: 'Bearer secret' })).status).toBe(200);
    expect((await get({ userBuilder: () => undefined })).status).toBe(401);
  });
});

describe('settings', () => {
  const collector = { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://collector:4318/' };
  const tracing = (variables: object) => parseConfig({ ...collector, ...variables }).tracing;

  test('tracing is on only for a collector that speaks HTTP', () => {
    expect(parseConfig({}).tracing).toEqual({});
    expect(tracing({ OTEL_SDK_DISABLED: 'TRUE' })).toEqual({});
    expect(tracing({ OTEL_TRACES_EXPORTER: 'none' })).toEqual({});
    expect(
      tracing({ OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc', OTEL_EXPORTER_OTLP_ENDPOINT: 'c:4317' }),
    ).toEqual({
      notice: expect.stringContaining('OTEL_EXPORTER_OTLP_PROTOCOL is grpc'),
    });
    expect(tracing({}).settings?.url).toBe('http://collector:4318/v1/traces');
  });

  test('the names for traces win, and a header is a secret', () => {
    const config = parseConfig({
      ...collector,
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'https://spans.example.com/in',
      OTEL_EXPORTER_OTLP_HEADERS: 'a=1, key = old',
      OTEL_EXPORTER_OTLP_TRACES_HEADERS: 'key=Basic%20abc==',
      OTEL_RESOURCE_ATTRIBUTES: 'service.name=lost,zone=eu',
      OTEL_SERVICE_NAME: 'coder',
      OTEL_TRACES_SAMPLER: 'parentbased_traceidratio',
      OTEL_TRACES_SAMPLER_ARG: '0.25',
    });
    expect(config.tracing.settings).toEqual({
      url: 'https://spans.example.com/in',
      headers: { a: '1', key: 'Basic abc==' },
      resource: { 'service.name': 'coder', zone: 'eu' },
      sampler: 'parentbased_traceidratio',
      ratio: 0.25,
    });
    expect(config.secrets).toContain('Basic abc==');
    expect(() => tracing({ OTEL_EXPORTER_OTLP_HEADERS: 'key=100%' })).toThrow('OTLP_HEADERS takes');
  });

  test('retention is off unless it is given days above zero', () => {
    const keepMs = (days?: string) => parseConfig({ SPARC_RETENTION_DAYS: days }).retention.keepMs;
    expect([keepMs(), keepMs(' 30 '), keepMs('0.5')]).toEqual([
      undefined,
      2_592_000_000,
      43_200_000,
    ]);
    for (const days of ['0', '-1', '30d', '1e9'])
      expect(() => keepMs(days)).toThrow('SPARC_RETENTION_DAYS takes');
  });
});
