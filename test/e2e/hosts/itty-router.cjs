const { createServer } = require('node:http');
const { startAgent } = require('durable-sparc/agent');
const { A2AIttyRouterApp, ...handlers } = require('durable-sparc/itty-router');
const { handleNodeRequest } = require('durable-sparc/web-standard');
const { AutoRouter, error, withContent } = require('itty-router');

function guard(request) {
  request.user = request.headers.get('x-user');
  if (request.headers.has('x-banned')) return error(403);
}

module.exports = async () => {
  const agent = await startAgent();
  const lone = { agent, userBuilder: (_request, { user }) => user };
  const router = AutoRouter({
    before: [guard, withContent],
    finally: [(response) => void response.headers.set('x-host', 'seen')],
  });
  new A2AIttyRouterApp({ agent })
    .setupRoutes(router, '/api/agent')
    .post('/api/agent/messages', ({ content }) => content)
    .post('/rpc', handlers.jsonRpcHandler(lone))
    .all('/rest/*', handlers.restHandler(lone))
    .get('/rpc/.well-known/agent-card.json', handlers.agentCardHandler(lone));
  const server = createServer((req, res) => handleNodeRequest(router.fetch, req, res));
  return server.listen(0, '127.0.0.1');
};
