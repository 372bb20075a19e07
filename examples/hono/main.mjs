// node main.mjs
import { serve } from '@hono/node-server';
import { startAgent } from 'durable-sparc/agent';
import { A2AHonoApp, ConsoleLogger } from 'durable-sparc/hono';
import { Hono } from 'hono';

const agent = await startAgent({ logger: new ConsoleLogger() });

const app = new Hono().get('/', (context) => context.text('The agent is at /agent.\n'));
new A2AHonoApp({ agent }).setupRoutes(app, '/agent');

const address = { hostname: '127.0.0.1', port: Number(process.env.PORT ?? 3000) };
serve({ ...address, fetch: app.fetch }, ({ port }) =>
  console.log(`Agent: http://127.0.0.1:${port}/agent`),
);

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => agent.close().then(() => process.exit()));
}
