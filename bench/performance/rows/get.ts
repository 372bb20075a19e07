import autocannon from 'autocannon';
import { bodyOf, COMPLETED, HEADERS, type WireTask } from '../client';
import { atLeast, median, type Row, times } from '../findings';
import type { Server } from '../rig';
import { completeCodingTask } from './task';

const CONNECTIONS = 16;
/** V8 takes thousands of calls to optimise either server. */
const WARM_UP_REQUESTS = 5000;
const ROUNDS = 5;
const ROUND_SECONDS = 1;

type Extent = { duration: number } | { amount: number };

async function requestsASecond({ client }: Server, id: string, extent: Extent): Promise<number> {
  const { requests, duration, errors, non2xx, mismatches } = await autocannon({
    url: client.url,
    method: 'POST',
    headers: HEADERS,
    body: bodyOf('GetTask', { id }),
    connections: CONNECTIONS,
    ...extent,
    verifyBody: (body) => body.includes(COMPLETED),
  });
  const wrong = errors + non2xx + mismatches;
  if (wrong > 0) throw new Error(`${wrong} answers were not the task.`);
  return requests.total / duration;
}

export const getRow: Row = async function* (rig) {
  const server = await rig.main();
  const { id } = await completeCodingTask(server);
  const textFrom = async ({ client }: Server): Promise<string> =>
    JSON.stringify(await client.call<WireTask>('GetTask', { id }));
  const task = await textFrom(server);
  const peer = await rig.startPeer('sdk', task);

  for (const each of [server, peer]) await requestsASecond(each, id, { amount: WARM_UP_REQUESTS });
  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    ours.push(await requestsASecond(server, id, { duration: ROUND_SECONDS }));
    theirs.push(await requestsASecond(peer, id, { duration: ROUND_SECONDS }));
  }
  const [rate, peerRate] = [median(ours), median(theirs)];
  yield {
    measure: `GetTask on an ended coding task, ${CONNECTIONS} connections, the median of ${ROUNDS} rounds of ${ROUND_SECONDS} s`,
    figure: `${rate.toFixed(0)} a second beside ${peerRate.toFixed(0)} for @a2a-js/sdk, ${times(rate / peerRate)}`,
    target: atLeast(1, rate / peerRate),
  };
  const peerTask = await textFrom(peer);
  yield { measure: 'Characters in the task', figure: `${task.length} and ${peerTask.length}` };
};
