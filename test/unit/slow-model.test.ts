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

test.each([
  [2000, 72],
  [6000, 24],
  [8000, 13],
  [0, 13],
])('a timeout of %d ms takes %d heartbeats a minute, and one at a cancel', async (ms, aMinute) => {
  const pending = { activityId: 'a', attempt: 1, state: 2 };
  const describeWorkflowExecution = async () => ({ pendingActivities: [pending] });
  const client: any = {
    workflowService: { describeWorkflowExecution },
    withAbortSignal: (_: unknown, work: any) => work(),
  };
  const activity = new MockActivityEnvironment(
    { activityId: 'a', heartbeatTimeoutMs: ms },
    { client },
  );
  let beats = 0;
  activity.on('heartbeat', () => beats++);
  await activity.run(() =>
    whileHeartbeating(async () => {
      await pass(60);
      expect(beats).toBe(aMinute);
      pending.state = 3;
      await pass(0.6);
      expect(beats).toBe(aMinute + 1);
    }),
  );
});
