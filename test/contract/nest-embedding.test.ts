import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Controller, Get, Inject, Module, VersioningType } from '@nestjs/common';
import type { INestApplication } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ProtocolError, SparcModule, SparcTasks, type SparcUpdate } from '../../src/nest';
import { collect } from '../support/protocol-server';
import {
  CHUNK_REQUEST,
  CHUNK_TESTS,
  startScriptedModel,
  type ScriptedModel,
} from '../support/scripted-model';
import { callerOf } from '../support/stack';

@Controller()
class OwnController {
  constructor(@Inject(SparcTasks) readonly tasks: SparcTasks) {}

  @Get(['health', 'tasks'])
  own() {
    return 'own';
  }
}

@Module({ controllers: [OwnController] })
class FeatureModule {}

const dataDir = mkdtempSync(join(tmpdir(), 'sparc-embedding-'));
const ana = { caller: 'ana' };
const logged: string[] = [];
let model: ScriptedModel;
let app: INestApplication;
let tasks: SparcTasks;
let url: string;

beforeAll(async () => {
  model = await startScriptedModel();
  const sparc = SparcModule.forRootAsync({
    role: 'all',
    path: '/agent/',
    isGlobal: true,
    useFactory: () => ({
      settings: {
        ...model.env,
        SPARC_DATA_DIR: dataDir,
        TEMPORAL_ADDRESS: process.env.SPARC_TEST_TEMPORAL_ADDRESS,
        SPARC_TEMPORAL_TIMEOUT_SECONDS: 20,
        SPARC_TASK_QUEUE: randomUUID(),
        SPARC_MISSPELT: 1,
      },
      userBuilder: (_request, native: any) => native.user,
    }),
  });
  @Module({ imports: [sparc, FeatureModule] })
  class AppModule {}

  const log = (message: unknown) => void logged.push(String(message));
  const logger = { log, warn: log, error: log };
  app = await NestFactory.create(AppModule, { logger, abortOnError: false });
  app.setGlobalPrefix('api', { exclude: ['agent/.well-known/agent-card.json'] });
  app.enableVersioning({ type: VersioningType.HEADER, header: 'x-version', defaultVersion: '1' });
  app.useGlobalGuards({
    canActivate(context) {
      const request = context.switchToHttp().getRequest();
      request.user = request.headers['x-session'];
      return true;
    },
  });
  await app.listen(0, '127.0.0.1');
  url = await app.getUrl();
  tasks = app.get(OwnController).tasks;
});

afterAll(async () => {
  await app.close();
  await model.close();
  rmSync(dataDir, { recursive: true });
});

const pausing = { ...ana, approve: ['specification' as const] };

test("a path of our own keeps /health and /tasks the app's, and its versioning does not hide us", async () => {
  for (const path of ['health', 'tasks']) {
    const own = await fetch(`${url}/api/${path}`, { headers: { 'x-version': '1' } });
    expect(await own.text()).toBe('own');
  }
  expect((await callerOf(`${url}/api/agent`).health()).parts.database.ok).toBe(true);
  const card = await fetch(`${url}/agent/.well-known/agent-card.json`);
  expect(await card.json()).toMatchObject({ url: `${url}/api/agent` });
});

test("our logs reach the app's logger", () => {
  expect(logged).toContain('SPARC_MISSPELT is not a setting, and is ignored');
});

test('a task started in code is watched, answered and resumed with no gap', async () => {
  const files = { 'chunk.test.ts': CHUNK_TESTS };
  const { id } = await tasks.start(CHUNK_REQUEST, { ...pausing, files, agentType: 'architect' });
  const asking = await tasks.wait(id, ana);
  expect(asking.status.state).toBe('input-required');
  expect(asking.history![0].parts[1]).toMatchObject({ filename: 'chunk.test.ts' });

  const watching = tasks.watch(id, ana);
  const first = (await watching.next()).value as SparcUpdate;
  await tasks.reply(id, 'approve', ana);
  const updates = await collect(watching);
  expect(updates.at(-1)).toMatchObject({ kind: 'status', status: { state: 'completed' } });
  expect(await collect(tasks.watch(id, { ...ana, after: first.seq }))).toEqual(updates);
  expect(await collect(tasks.watch(id, ana))).toMatchObject([{ kind: 'task' }]);
});

test("a task is its caller's alone, whom a guard names, and ending a watch does not end it", async () => {
  const { id } = await tasks.wait((await tasks.start(CHUNK_REQUEST, pausing)).id, ana);
  const signal = AbortSignal.timeout(50);
  await expect(collect(tasks.watch(id, { ...ana, signal }))).rejects.toMatchObject({
    name: 'TimeoutError',
  });
  const overHttp = (user: string) =>
    callerOf(`${url}/api/agent`, { 'x-session': user }).call('tasks/get', { id });
  expect((await overHttp('ana')).status.state).toBe('input-required');
  await expect(overHttp('bob')).rejects.toThrow('Task not found');
  await expect(tasks.cancel(id)).rejects.toMatchObject({ reason: 'TASK_NOT_FOUND' });
  expect((await tasks.cancel(id, ana)).status.state).toBe('canceled');
});

test('bad input from code is refused as it is over A2A', async () => {
  await expect(tasks.start(' ')).rejects.toBeInstanceOf(ProtocolError);
  await expect(tasks.start('Write it', { candidate: 2 } as any)).rejects.toThrow('candidate');
});
