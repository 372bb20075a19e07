import { textOf } from '../../src/domain/content';
import { UnavailableError } from '../../src/domain/errors';
import { createTestActivities, SKILLS_PATH } from '../support/task-activities';
import {
  type TaskHarness,
  eventually,
  startTaskHarness,
  statusText,
} from '../support/task-harness';

const seen = createTestActivities();
let h: TaskHarness;

beforeAll(async () => {
  h = await startTaskHarness({ workflowsPath: SKILLS_PATH, activities: seen.activities });
});
afterEach(() => jest.restoreAllMocks());
afterAll(() => h.close());

const states = async (id: string) =>
  (await h.events(id)).flatMap((event) => (event.kind === 'status' ? [event.status.state] : []));

async function closedAs(task: { workflowId: string }) {
  const error = await h
    .handle(task)
    .result()
    .then(
      () => undefined,
      (failure) => failure,
    );
  return { status: (await h.handle(task).describe()).status.name, cause: error?.cause };
}

describe('status and artifacts', () => {
  test('the last status does not lose noted labels and metrics', async () => {
    const { id } = await h.startTask('echo', { labels: { agentType: 'coder' } });
    const task = await h.ended(id);
    expect([task.status.state, statusText(task)]).toEqual(['completed', 'Echoed.']);
    expect(task.labels).toEqual({ agentType: 'coder', phase: 'read', step: 'last' });
    expect(task.metrics?.modelCalls).toBe(2);
    expect(await h.handle(task).result()).toEqual({ taskId: id });
  });

  test('concurrent and unawaited writes are neither reordered nor lost', async () => {
    const task = await h.ended((await h.startTask('everyArtifact', { text: 'hé' })).id);
    expect(Object.fromEntries(task.artifacts.map(({ name, parts }) => [name, parts]))).toEqual({
      chunks: [{ kind: 'text', text: 'abbc' }],
      draft: [{ kind: 'text', text: 'second' }],
      stored: [{ kind: 'text', text: 'hé' }],
      file: [{ kind: 'file', bytes: 'AAE=', filename: 'two.bin' }],
      link: [{ kind: 'link', url: 'https://example.com/a' }],
    });
  });

  test('queued writes share a step, keep their order, and outlive a failure', async () => {
    const task = await h.ended((await h.startTask('queueing')).id);
    const said = (await h.events(task.id)).flatMap((event) => {
      if (event.kind === 'artifact') return [event.artifact.name];
      return event.kind === 'status' && event.status.message ? [textOf(event.status.message)] : [];
    });
    const failure = 'Task processing failed: Six.';
    expect(said).toEqual(['Started.', 'One.', 'two', 'Three.', 'four', 'five', failure]);
    await closedAs(task);
    const { events } = await h.handle(task).fetchHistory();
    expect(events!.filter((event) => event.markerRecordedEventAttributes)).toHaveLength(4);
  });

  test('a request of megabytes does not enter the history', async () => {
    const text = 'x'.repeat(3_000_000);
    const started = await h.startTask('echo', {
      parts: [
        { kind: 'text', text },
        { kind: 'data', data: { small: true } },
        { kind: 'data', data: text },
        { kind: 'file', bytes: 'AAE=', filename: 'two.bin' },
      ],
    });
    const request = ((await h.ended(started.id)).artifacts[0]!.parts[0] as any).data;
    expect(request.text).toHaveLength(16_000);
    expect(await h.store.blobs.readText('alice', request.textHash)).toBe(text);
    expect(request.data).toEqual([{ small: true }]);
    expect(request.files).toMatchObject([{ name: 'part-3.json' }, { name: 'two.bin', size: 2 }]);
    expect((await h.handle(started).describe()).historySize).toBeLessThan(50_000);
  });

  test('a request that cannot be made small fails its task instead of wedging it', async () => {
    const parts = [{ kind: 'link' as const, url: `data:,${'x'.repeat(300_000)}` }];
    const task = await h.ended((await h.startTask('echo', { parts })).id);
    expect(statusText(task)).toMatch(/^Task processing failed: .*Send fewer parts/);
  });

  test('an outage that swallows acknowledgements neither fails the task nor doubles a chunk', async () => {
    const append = h.store.tasks.append.bind(h.store.tasks);
    let calls = 0;
    jest.spyOn(h.store.tasks, 'append').mockImplementation(async (...args) => {
      const result = await append(...args);
      if (++calls % 2 === 1) throw new UnavailableError('database', 'down');
      return result;
    });
    const started = await h.startTask('everyArtifact');
    expect(await closedAs(started)).toEqual({ status: 'COMPLETED' });
    expect(textOf((await h.get(started.id)).artifacts[0]!)).toBe('abbc');
  });

  test('starting a task again does not run it again', async () => {
    const started = await h.startTask('echo');
    await h.handle(started).result();
    const { runId } = await h.handle(started).describe();
    await h.orchestrator.start(started, 'again');
    expect((await h.handle(started).describe()).runId).toBe(runId);
    expect(await h.orchestrator.signal(await h.get(started.id), 'cancel')).toBe(false);
  });
});

describe('messages', () => {
  test('an answered task does not stay in input-required', async () => {
    const task = await h.settled((await h.startTask('asking')).id);
    expect(
      await eventually(async () => (await h.orchestrator.liveStatus(task))?.pendingInput),
    ).toBe('Which colour?');
    await h.reply(task.id, 'green');
    expect(statusText(await h.ended(task.id))).toBe('alice: green; others: ');
    expect((await states(task.id)).slice(-3)).toEqual(['input-required', 'working', 'completed']);
  });

  test('a message from before the question is not its answer, however late its signal', async () => {
    const created = await h.createTask('asking');
    const message = {
      messageId: 'early',
      role: 'user' as const,
      parts: [{ kind: 'text' as const, text: 'hurry' }],
    };
    await h.store.tasks.append(created.id, 'early', [{ kind: 'message', message }]);
    await h.orchestrator.start(created, '');
    await h.settled(created.id);
    await h.orchestrator.signal(created, 'message', { messageId: 'early' });
    await h.reply(created.id, 'red');
    expect(statusText(await h.ended(created.id))).toBe('alice: red; others: hurry');
  });

  test("an operator's answer is not missing from the history", async () => {
    const task = await h.settled((await h.startTask('asking')).id);
    await h.handle(task).signal('message', 'blue');
    const ended = await h.ended(task.id);
    expect(statusText(ended)).toBe('operator: blue; others: ');
    expect(ended.history.find((m) => textOf(m) === 'blue')?.metadata).toEqual({ from: 'operator' });
  });

  test('neither a second question nor a record hides an open question', async () => {
    const { id } = await h.startTask('twoQuestions');
    const task = await h.until(id, ({ history }) =>
      history.map(textOf).includes('Busy meanwhile.'),
    );
    expect([task.status.state, statusText(task)]).toEqual(['input-required', 'First?']);
    await h.reply(id, '1');
    await h.until(id, (task) => statusText(task) === 'Second?');
    await h.reply(id, '2');
    expect(statusText(await h.ended(id))).toBe('1,2');
  });

  test('an interrupted question does not go on waiting', async () => {
    const task = await h.settled((await h.startTask('interruptible')).id);
    await h.handle(task).signal('go');
    expect(statusText(await h.ended(task.id))).toBe('undefined');
  });

  test('a question that the skill gave up on does not stay open', async () => {
    const task = await h.settled((await h.startTask('impatient')).id);
    await h.handle(task).signal('go');
    await h.ended(task.id);
    expect((await states(task.id)).slice(-3)).toEqual(['input-required', 'working', 'completed']);
  });

  test('repeated and malformed signals neither double guidance nor wedge the task', async () => {
    const task = await h.startTask('guided');
    const messageId = await h.reply(task.id, 'be brief');
    const junk = [null, 7, [], {}, '  ', { text: 5 }, { messageId: 'unknown' }, { messageId: {} }];
    for (const signal of [{ messageId }, ...junk, { text: 'be kind' }]) {
      await h.handle(task).signal('message', signal);
    }
    await h.client.workflowService.signalWorkflowExecution({
      namespace: h.settings.namespace,
      workflowExecution: { workflowId: task.id },
      signalName: 'message',
      input: {
        payloads: [
          { metadata: { encoding: Buffer.from('json/plain') }, data: Buffer.from('{oops') },
        ],
      },
    });
    await h.handle(task).signal('go');
    expect(JSON.parse(statusText(await h.ended(task.id)))).toEqual([
      ['alice: be brief', 'operator: be kind'],
      [],
    ]);
  });

  test('a message is not lost when it overtakes the start', async () => {
    const task = await h.createTask('guided');
    await h.reply(task.id, 'first');
    await h.handle(task).signal('go');
    expect(statusText(await h.ended(task.id))).toContain('alice: first');
  });
});

describe('cancel', () => {
  test.each(['signal', 'UI'])(
    'by %s leaves no activity running and no Failed workflow',
    async (way) => {
      const task = await h.startTask('holding');
      await eventually(() => seen.holding.has(task.id));
      await (way === 'UI' ? h.handle(task).cancel() : h.orchestrator.signal(task, 'cancel'));
      expect((await h.ended(task.id)).status.state).toBe('canceled');
      expect(seen.aborted).toContain(task.id);
      expect((await closedAs(task)).status).toBe('CANCELLED');
    },
  );

  test('a skill that swallows the cancel does not complete, but may tidy up', async () => {
    const task = await h.startTask('stubborn');
    await eventually(() => seen.holding.has(task.id));
    await h.orchestrator.signal(task, 'cancel');
    expect((await closedAs(task)).status).toBe('CANCELLED');
    expect((await h.get(task.id)).artifacts.map(({ name }) => name)).toEqual(['partial']);
    expect((await states(task.id)).slice(-2)).toEqual(['working', 'canceled']);
  });

  test('a waiting task is not deaf to it', async () => {
    const task = await h.settled((await h.startTask('asking')).id);
    await h.orchestrator.signal(task, 'cancel');
    expect((await closedAs(task)).status).toBe('CANCELLED');
    expect((await states(task.id)).slice(-2)).toEqual(['input-required', 'canceled']);
  });

  test('a workflow does not go on after the API recorded the cancel', async () => {
    const task = await h.startTask('guided');
    await h.until(task.id, (stored) => statusText(stored) === 'Waiting.');
    const status = { state: 'canceled' as const, timestamp: new Date().toISOString() };
    await h.store.tasks.append(task.id, 'api', [{ kind: 'status', status }]);
    await h.handle(task).signal('go');
    expect((await closedAs(task)).status).toBe('CANCELLED');
    expect((await h.get(task.id)).successorId).toBeUndefined();
  });

  test('racing completion, it never leaves the store and Temporal at odds', async () => {
    const race = async (delayMs: number) => {
      const task = await h.startTask('everyArtifact');
      await new Promise((resolve) => setTimeout(resolve, delayMs));
      await (delayMs % 20
        ? h.orchestrator.signal(task, 'cancel')
        : h
            .handle(task)
            .cancel()
            .catch(() => {}));
      const { status } = await closedAs(task);
      const endings = (await states(task.id)).filter(
        (state) => !['submitted', 'working'].includes(state),
      );
      expect(endings).toEqual([
        { CANCELLED: 'canceled', COMPLETED: 'completed' }[status as string],
      ]);
    };
    for (const delayMs of [0, 10, 20, 30, 60, 90]) await race(delayMs);
  });
});

describe('failure', () => {
  test.each([
    ['plain', 'The plan is missing.'],
    ['string', 'Only words.'],
    ['permanent', 'Attempt 1 found no …/tiny.gguf.'],
    ['own-timeout', 'Cancellation scope cancelled'],
  ])('a %s error neither wedges the workflow nor hides its cause', async (how, cause) => {
    const started = await h.startTask('throwing', { options: { how } });
    expect(await closedAs(started)).toMatchObject({
      status: 'FAILED',
      cause: { message: `The doomed phase failed: ${cause}` },
    });
    const task = await h.get(started.id);
    expect([task.status.state, task.labels.phase]).toEqual(['failed', 'doomed']);
    expect(statusText(task)).toBe(`Task processing failed: ${cause}`);
    expect(JSON.stringify(await h.handle(task).fetchHistory())).not.toMatch(/\/home\/ada|\.ts:\d/);
  });

  test("promises cost no stack trace, yet the log maps a skill's error to its source", async () => {
    const started = await h.startTask('throwing', { options: { how: 'plain' } });
    await closedAs(started);
    const { context } = await eventually(() =>
      h.logs.find(({ context }: any) => context?.taskId === started.id && context.stack),
    );
    expect(context).toMatchObject({ stack: expect.stringMatching(/task-skills\.ts:\d+/) });
    const waiting = await h.startTask('asking');
    await expect(h.handle(waiting).query('__stack_trace')).rejects.toThrow(/not enabled/);
  });

  test('a write that can never succeed is not retried for ever', async () => {
    const { id } = await h.startTask('throwing', { options: { how: 'lost-blob' } });
    expect((await h.ended(id)).status.state).toBe('failed');
  });

  test('a declined task is rejected, not failed', async () => {
    const task = await h.ended((await h.startTask('throwing', { options: { how: 'reject' } })).id);
    expect([task.status.state, statusText(task)]).toEqual(['rejected', 'Not my kind of work.']);
  });

  test('a busy model is not asked again before its Retry-After', async () => {
    const task = await h.ended((await h.startTask('throwing', { options: { how: 'busy' } })).id);
    expect(statusText(task)).toBe('Worked.');
    expect(seen.attemptTimes[1]! - seen.attemptTimes[0]!).toBeGreaterThanOrEqual(1_100);
  });
});

describe('the Temporal UI', () => {
  test("shows the request, phase and state, and a caller's Markdown does not render", async () => {
    const text = `![x](http://example.com/a.png) \`\n# ${'😀"'.repeat(400)}`;
    const started = await h.startTask('asking', { text, labels: { agentType: 'coder' } });
    const description = await eventually(async () => {
      const found = await h.handle(started).describe();
      return found.searchAttributes.SparcPhase && found;
    });
    expect(await description.staticSummary()).toMatch(/^`!\[x\]\(http:[^`\n]+…`$/u);
    expect(description.searchAttributes).toMatchObject({
      SparcPhase: ['ask'],
      SparcState: ['input-required'],
      SparcCaller: ['alice'],
      SparcContext: [started.contextId],
      SparcAgentType: ['coder'],
    });
    const { currentDetails } = await h.handle(started).query<any>('__temporal_workflow_metadata');
    expect(currentDetails).toBe(
      '**input-required** `Which colour?`\n\n- agentType: `coder`\n- phase: `ask`',
    );
  });

  test('a status that changes no attribute adds no upsert to the history', async () => {
    const task = await h.startTask('guided');
    await h.handle(task).signal('go');
    await h.handle(task).result();
    const { events } = await h.handle(task).fetchHistory();
    expect(
      events!.filter((event) => event.upsertWorkflowSearchAttributesEventAttributes),
    ).toHaveLength(2);
  });
});

test("a skill's activity reads and stores content by its hash", async () => {
  const { id } = await h.startTask('shouting', { text: 'hello' });
  expect((await h.ended(id)).artifacts).toMatchObject([{ parts: [{ text: '> HELLO' }] }]);
});
