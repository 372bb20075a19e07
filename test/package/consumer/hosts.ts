// Only compiled, in a project that has installed the package.
import type { SparcAgent } from 'durable-sparc/agent';
import * as onElysia from 'durable-sparc/elysia';
import * as onExpress from 'durable-sparc/express';
import * as onFresh from 'durable-sparc/fresh';
import * as onHono from 'durable-sparc/hono';
import * as onItty from 'durable-sparc/itty-router';
import { Elysia } from 'elysia';
import express from 'express';
import { Hono, type Context } from 'hono';
import { AutoRouter } from 'itty-router';

declare const agent: SparcAgent;

const context: onHono.LogContext = { host: 'any' };
const logger: onItty.Logger = new onExpress.JsonLogger(onElysia.LogLevel.WARN);
const cardProvider: onFresh.AgentCardProvider = (card) => ({ ...card, name: 'Mine' });
const userBuilder: onHono.UserBuilder = onHono.UserBuilder.noAuthentication;
const options = { agent, logger, cardProvider, userBuilder } satisfies onExpress.A2AExpressOptions &
  onHono.A2AHonoOptions &
  onElysia.A2AElysiaOptions &
  onItty.A2AIttyRouterOptions &
  onFresh.A2AFreshOptions &
  onHono.JsonRpcHandlerOptions &
  onHono.AgentCardHandlerOptions &
  onHono.RestHandlerOptions;
logger.info('Mounting', context);

new onExpress.A2AExpressApp(options)
  .setupRoutes(express(), '/agent')
  .use(new onExpress.A2AExpressApp(options).setupRoutes(express.Router()))
  .post('/rpc', onExpress.jsonRpcHandler(options))
  .use('/rest', onExpress.restHandler(options));

new onHono.A2AHonoApp({ agent, userBuilder: (_request, c: Context) => c.req.header('x-user') })
  .setupRoutes(new Hono<{ Variables: { user: string } }>(), '/agent')
  .post('/rpc', onHono.jsonRpcHandler(options));

new onElysia.A2AElysiaApp(options)
  .setupRoutes(new Elysia({ prefix: '/api' }), '/agent')
  .post('/rpc', onElysia.jsonRpcHandler(options), { parse: 'none' });

new onItty.A2AIttyRouterApp(options)
  .setupRoutes(AutoRouter(), '/agent')
  .get('/card', onItty.agentCardHandler(options));

// Fails to compile if the package's types have decayed to `any`.
type Started = Awaited<ReturnType<SparcAgent['tasks']['start']>>;
export const isTyped: 0 extends 1 & Started['status']['state'] ? never : true = true;
