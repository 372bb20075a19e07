const { serve } = require('@hono/node-server');
const { startAgent } = require('durable-sparc/agent');
const { A2AHonoApp, ...handlers } = require('durable-sparc/hono');
const { Hono } = require('hono');

module.exports = async () => {
  const agent = await startAgent();
  const lone = { agent, userBuilder: (_request, context) => context.get('user') };
  const app = new Hono().use(async (context, next) => {
    if (context.req.header('x-banned')) return context.text('Banned', 403);
    context.set('user', context.req.header('x-user'));
    // As a validator would.
    if (context.req.header('content-type') === 'application/json') await context.req.json();
    await next();
    context.header('x-host', 'seen');
  });
  new A2AHonoApp({ agent }).setupRoutes(app, '/api/agent');
  app.post('/api/agent/messages', async (context) => context.json(await context.req.json()));
  app.post('/rpc', handlers.jsonRpcHandler(lone));
  app.all('/rest/*', handlers.restHandler(lone));
  app.get('/rpc/.well-known/agent-card.json', handlers.agentCardHandler(lone));
  return serve({ fetch: app.fetch, port: 0, hostname: '127.0.0.1' });
};
