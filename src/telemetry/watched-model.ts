import { ModelBusyError } from '../domain/errors';
import type { Model } from '../domain/ports/model';
import type { Instruments } from './instruments';
import { currentScope } from './scope';

/** Counts the calls that are really made. A repeated activity that finds its reply makes none. */
export function watchModel(model: Model, { metrics, tracer }: Instruments): Model {
  let name: string | undefined;

  const counted: Model['generate'] = async (request, call) => {
    const { step } = request;
    const stopTimer = metrics.modelSeconds.startTimer({ step });
    metrics.openModelCalls.inc();
    try {
      const reply = await model.generate(request, call);
      stopTimer();
      metrics.modelCalls.inc({ step, outcome: 'ok' });
      metrics.tokens.inc({ step, direction: 'input' }, countOf(reply.inputTokens));
      metrics.tokens.inc({ step, direction: 'output' }, countOf(reply.outputTokens));
      return reply;
    } catch (error) {
      const fault = error instanceof ModelBusyError ? 'busy' : 'failed';
      metrics.modelCalls.inc({ step, outcome: call?.signal?.aborted ? 'aborted' : fault });
      throw error;
    } finally {
      metrics.openModelCalls.dec();
    }
  };

  return {
    async prepare(onProgress) {
      const profile = await model.prepare(onProgress);
      name = profile.name;
      return profile;
    },

    generate(request, call) {
      const parent = currentScope()?.traceparent;
      if (!tracer || !parent) return counted(request, call);
      const attributes = { 'sparc.task.id': request.taskId, 'gen_ai.request.model': name };
      const plan = { name: `model ${request.step}`, kind: 'client', parent, attributes } as const;
      return tracer.span(plan, async (span) => {
        const reply = await counted(request, call);
        span.note({
          'gen_ai.usage.input_tokens': reply.inputTokens,
          'gen_ai.usage.output_tokens': reply.outputTokens,
        });
        return reply;
      });
    },

    health: () => model.health(),
    close: () => model.close(),
  };
}

/** A counter throws on a negative number, and a paid reply must not be lost to a provider's bad count. */
function countOf(tokens: number): number {
  return Number.isFinite(tokens) && tokens > 0 ? tokens : 0;
}
