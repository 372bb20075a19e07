const { startAgent } = require('durable-sparc/agent');
const { A2AExpressApp, ...handlers } = require('durable-sparc/express');
const express = require('express');

module.exports = async () => {
  const agent = await startAgent();
  const lone = { agent, userBuilder: (_request, req) => req.user };
  const app = express()
    .use(express.json())
    .use((req, res, next) => {
      req.user = req.get('x-user');
      res.set('x-host', 'seen');
      if (req.get('x-banned')) res.sendStatus(403);
      else next();
    });
  app.use('/api', new A2AExpressApp({ agent }).setupRoutes(express.Router(), '/agent'));
  app.post('/api/agent/messages', (req, res) => res.json(req.body));
  app.post('/rpc', handlers.jsonRpcHandler(lone));
  app.use('/rest', handlers.restHandler(lone));
  app.use('/rpc/.well-known/agent-card.json', handlers.agentCardHandler(lone));
  return app.listen(0, '127.0.0.1');
};
