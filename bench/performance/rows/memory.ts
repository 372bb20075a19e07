import { CHUNK_REQUEST } from '../../../test/support/scripted-model';
import { messageFor } from '../client';
import { median, megabytes, repeat, type Row } from '../findings';
import { residentMb } from '../processes';
import { temporalPid } from '../rig';

const STRETCHES = 10;
const AT_ONCE = 32;
const SAMPLE_EVERY = 20;

export const memoryRow: Row = async function* (rig) {
  const tasks = rig.options.memoryTasks;
  const server = await rig.startWithSkills();
  const pids = { 'The server': server.process.pid, 'The embedded Temporal': temporalPid(server) };
  const samples: Record<string, number[]> = {};
  let resent = 0;
  await repeat(tasks, AT_ONCE, async (index) => {
    const message = messageFor(CHUNK_REQUEST, { skill: 'echo' });
    await server.client.complete(message).catch((error: Error) => {
      // A busy Temporal can refuse a start. The same message gives the same task.
      if (!/retry/i.test(error.message)) throw error;
      resent++;
      return server.client.complete(message);
    });
    if (index % SAMPLE_EVERY > 0) return;
    for (const [name, pid] of Object.entries(pids)) (samples[name] ??= []).push(residentMb(pid));
  });

  yield { measure: 'Sent again after a refusal', figure: String(resent) };
  for (const [name, all] of Object.entries(samples)) {
    const length = all.length / STRETCHES;
    const levels = Array.from({ length: STRETCHES }, (_, index) =>
      median(all.slice(index * length, (index + 1) * length)),
    );
    const [halfway, last] = [levels[STRETCHES / 2 - 1]!, levels.at(-1)!];
    yield {
      measure: `${name}, over ${tasks} tasks of one artifact, the median of each ${tasks / STRETCHES}`,
      figure: levels.map(megabytes).join(', '),
      target: { text: 'levels off, within 10% over the second half', met: last <= halfway * 1.1 },
    };
  }
};
