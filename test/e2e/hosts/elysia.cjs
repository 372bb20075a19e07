const { node } = require('@elysiajs/node');
const { startAgent } = require('durable-sparc/agent');
const { A2AElysiaApp, ...handlers } = require('durable-sparc/elysia');
const { Elysia } = require('elysia');

module.exports = async () => {
  const agent = await startAgent();
  const lone = { agent, userBuilder: (_request, context) => context.user };
  const unparsed = { parse: 'none' };
  const api = new A2AElysiaApp({ agent })
    .setupRoutes(new Elysia({ prefix: '/api' }), '/agent')
    .post('/agent/messages', ({ body }) => body);
  const app = new Elysia({ adapter: node() })
    .derive(({ headers }) => ({ user: headers['x-user'] }))
    .onBeforeHandle(({ headers, set, status }) => {
      set.headers['x-host'] = 'seen';
      if (headers['x-banned']) return status(403);
    })
    .use(api)
    .post('/rpc', handlers.jsonRpcHandler(lone), unparsed)
    .all('/rest/*', handlers.restHandler(lone), unparsed)
    .get('/rpc/.well-known/agent-card.json', handlers.agentCardHandler(lone));
  const { raw } = await new Promise((resolve) =>
    app.listen({ port: 0, hostname: '127.0.0.1', reusePort: false }, resolve),
  );
  return raw.node.server;
};
