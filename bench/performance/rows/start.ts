import { setTimeout as sleep } from 'node:timers/promises';
import { megabytes, now, type Row, seconds } from '../findings';
import { residentMb } from '../processes';
import { type Server, temporalPid } from '../rig';

const IDLE_MS = 3000;

export const startRow: Row = async function* (rig) {
  const dataDir = rig.folder();
  async function start(): Promise<[Server, number]> {
    const started = now();
    const server = await rig.startBuilt(dataDir);
    await server.client.healthy();
    return [server, now() - started];
  }

  const [first, firstMs] = await start();
  await first.process.stop();
  const [server, warmMs] = await start();
  yield {
    measure: 'Start to healthy, the embedded Temporal included',
    figure: `${seconds(warmMs)} warm, ${seconds(firstMs)} on an empty data folder`,
  };
  await sleep(IDLE_MS);
  const [own, temporal] = [residentMb(server.process.pid), residentMb(temporalPid(server))];
  yield {
    measure: `Resident memory after ${IDLE_MS / 1000} idle seconds`,
    figure: `${megabytes(own)}, and ${megabytes(temporal)} for Temporal`,
  };
};
