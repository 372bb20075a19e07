import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import type { Serve } from './main';
import { steps } from './steps';

/** A Temporal worker with the SDK's defaults, and nothing of ours. */
export const serve: Serve = async (address, taskQueue = '') => {
  Runtime.install({ logger: new DefaultLogger('WARN'), shutdownSignals: [] });
  const worker = await Worker.create({
    connection: await NativeConnection.connect({ address }),
    taskQueue,
    workflowsPath: require.resolve('../workflows/bare.ts'),
    activities: steps,
  });
  const running = worker.run();
  return {
    url: '',
    close() {
      worker.shutdown();
      return running;
    },
  };
};
