import { parentPort, workerData } from 'node:worker_threads';
import { convert } from './convert';
import { readDescription } from './description';

export interface ConversionOrder {
  folder: string;
  /** Absent: only check the layout. */
  target?: string;
}

const { folder, target } = workerData as ConversionOrder;
if (target === undefined) readDescription(folder);
else convert(folder, target, (done, total) => parentPort?.postMessage({ done, total }));
