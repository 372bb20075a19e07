import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import {
  AgentEvent,
  type AgentExecutor,
  DefaultRequestHandler,
  InMemoryTaskStore,
  ServerCallContext,
} from '@a2a-js/sdk/server';
import { jsonRpcHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';
import { COMPLETED } from '../client';
import { EMPTY_STEPS, TICKS, tickText } from '../workload';
import type { Serve } from './main';
import { steps } from './steps';

const CARD = AgentCard.fromJSON({
  name: 'peer',
  capabilities: { streaming: true },
  supportedInterfaces: [{ protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
});

/** Does what the skills `ticks` and `emptySteps` do. */
const executor: AgentExecutor = {
  async execute({ taskId, contextId, request, userMessage }, bus) {
    const status = { state: 'TASK_STATE_WORKING' };
    bus.publish(AgentEvent.task(Task.fromJSON({ id: taskId, contextId, status })));
    if ((request.metadata?.sparc as { skill: string }).skill === 'ticks') {
      const [, gate = '', share] = String(userMessage.parts[0]?.content?.value).split(' ');
      await steps.awaitGate(gate, Number(share));
      for (let index = 0; index < TICKS; index++) {
        const parts = [{ text: tickText(index, await steps.tick()) }];
        const artifact = { artifactId: 'tick', name: 'tick', parts };
        const update = { taskId, contextId, artifact, lastChunk: true };
        bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(update)));
      }
      await steps.tick();
    } else {
      for (let step = 0; step < EMPTY_STEPS; step++) await steps.emptyStep();
    }
    const ending = { taskId, contextId, status: { state: COMPLETED } };
    bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON(ending)));
    bus.finished();
  },
  cancelTask: () => Promise.resolve(),
};

/** The official SDK on Express, in memory. Its store starts with the task given as JSON, if any. */
export const serve: Serve = async (task) => {
  const store = new InMemoryTaskStore();
  if (task) await store.save(Task.fromJSON(JSON.parse(task)), new ServerCallContext());
  const requestHandler = new DefaultRequestHandler(CARD, store, executor);
  const server = express()
    // Hashing each answer would slow the peer for nothing.
    .disable('etag')
    .use(jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }))
    .listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, close: () => Promise.resolve() };
};
