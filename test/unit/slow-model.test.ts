import { MockActivityEnvironment } from '@temporalio/testing';
import { whileHeartbeating } from '../../activities/heartbeat';
import { announcingSilence } from '../../activities/model/silence';

beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

const pass = (seconds: number) => jest.advanceTimersByTimeAsync(seconds * 1000);

test('a model that hangs is not waited for in silence, and one that writes is not talked over', async () => {
  const notices: string[] = [];
  const append = async (_id: string, _key: string, [event]: any[]) => {
    notices.push(event.status.message.parts[0].text);
    throw new Error('The store is down.');
  };
  const files: any = { task: { id: 't', contextId: 'c' }, activityKey: 'k' };
  const reply = await announcingSilence({ append }, files, {}, async ({ onText }) => {
    for (let piece = 0; piece < 5; piece++) await pass(7).then(() => onText!('x'));
    await pass(130);
    return 'reply';
  });
  await pass(120);
  expect(reply).toBe('reply');
  expect(notices).toEqual(
    [8, 30, 60, 120].map((s) => `Waiting for the model: no text for ${s} s.`),
  );
});

test('a slow call sends few heartbeats, and one as soon as Temporal shows its cancel', async () => {
  const pending = { activityId: 'a', attempt: 1, state: 2 };
  const describeWorkflowExecution = async () => ({ pendingActivities: [pending] });
  const client: any = {
    workflowService: { describeWorkflowExecution },
    withAbortSignal: (_: unknown, work: any) => work(),
  };
  const activity = new MockActivityEnvironment(
    { activityId: 'a', heartbeatTimeoutMs: 6000 },
    { client },
  );
  let beats = 0;
  activity.on('heartbeat', () => beats++);
  await activity.run(() =>
    whileHeartbeating(async () => {
      await pass(60);
      expect(beats).toBe(24);
      pending.state = 3;
      await pass(0.5);
      expect(beats).toBe(25);
    }),
  );
});
