// One of the benchmark's servers, by name. Each loads only its own packages.
import { createRequire } from 'node:module';

export interface Serving {
  url: string;
  close(): Promise<unknown>;
}

export type Serve = (...args: string[]) => Promise<Serving>;

const [name = '', ...args] = process.argv.slice(2);
const { serve } = createRequire(__filename)(`./${name}`) as { serve: Serve };

void serve(...args).then((serving) => {
  const stop = (): void => void serving.close().finally(() => process.exit(0));
  process.once('SIGTERM', stop).once('disconnect', stop);
  process.stderr.write(`${JSON.stringify({ msg: 'Listening', url: serving.url })}\n`);
});
