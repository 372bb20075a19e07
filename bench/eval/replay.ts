import { z } from 'zod';
import { UsageError } from '../../src/cli/failures';
import { PermanentError } from '../../src/domain/errors';
import type { Model } from '../../src/domain/ports/model';
import { fence } from '../../src/model/prompts/background';
import type { Experiment } from './experiment';
import { grade } from './grading';
import { parseLine, readJsonLines } from './json-lines';
import { secondsSince, SPARC_ARM } from './results';
import { throughAgent } from './sparc-arm';
import type { EvalTask } from './task';

const ALL_GREEN = 'all green';
/** The log holds no documents, no second program and no repair. */
const GATES_ONLY = { sparcPhase: 'refinement', candidates: 1, repairRounds: 0 };

const Answer = z.object({
  task_id: z.string(),
  generated_asserts: z.array(z.string()),
  generated_code: z.string(),
});

interface Recording {
  request: string;
  tests: string;
  code: string;
}

/** The assertions were written for the prompt's namespace, so they get its imports and functions. */
export function suiteOf(prompt: string, assertions: string[]): string {
  const imports = prompt.match(/^(?:import|from) .*/gm) ?? [];
  const used = new Set(assertions.join('\n').match(/\w+/g));
  const names = (prompt.match(/(?<=^def )\w+/gm) ?? []).filter((name) => used.has(name));
  const tests = assertions.map((line, index) => `\n\ndef test_${index + 1}():\n    ${line}\n`);
  return (
    [...imports, `from implementation import ${names.join(', ')}\n`].join('\n') + tests.join('')
  );
}

function readRecordings(file: string, tasks: EvalTask[]): Map<string, Recording> {
  const answers = readJsonLines(file).map((line) => parseLine(Answer, line));
  const byId = new Map(answers.map((answer) => [answer.task_id, answer]));
  return new Map(
    tasks.map(({ id, request }) => {
      const answer = byId.get(id);
      if (!answer) throw new UsageError(`${file} has no answer for ${id}. Give its own task file.`);
      const tests = suiteOf(request, answer.generated_asserts);
      return [id, { request: request.trim(), tests, code: answer.generated_code }];
    }),
  );
}

/** Answers red with the recorded assertions, and every request for code with the recorded program. */
function recordedModel(recordings: Recording[]): Model {
  const profile = { name: 'replay', contextTokens: 100_000, takesPrefix: false, concurrency: 1 };
  return {
    prepare: async () => profile,
    async generate({ step, prompt }) {
      const recording = recordings.find(({ request }) => prompt.includes(request));
      if (!recording) throw new PermanentError('No recorded answer fits this request.');
      const text = fence(step === 'red' ? recording.tests : recording.code, 'python');
      return { text, cutOff: false, inputTokens: 0, outputTokens: 0, durationMs: 0 };
    },
    health: async () => ({ ok: true, detail: 'recorded answers' }),
    close: async () => {},
  };
}

/** One recorded suite and program for each task, judged by a plain rule and by the product's gates. */
export function replay(tasksFile: string, answersFile: string, tasks: EvalTask[]): Experiment {
  const recordings = readRecordings(answersFile, tasks);
  return {
    arms: [ALL_GREEN, SPARC_ARM],
    dataFiles: [tasksFile, answersFile],
    model: recordedModel([...recordings.values()]),
    async measure(rig, task) {
      const { tests, code } = recordings.get(task.id)!;
      await rig.settle(task, ALL_GREEN, async () => {
        const start = performance.now();
        const { allPass, fault } = await grade(rig.sandbox, { language: 'python', code, tests });
        const unused = { disputes: 0, modelCalls: 0, inputTokens: 0, outputTokens: 0 };
        return {
          ...unused,
          code,
          completed: allPass,
          message: fault,
          seconds: secondsSince(start),
        };
      });
      await rig.settle(task, SPARC_ARM, async () => {
        const attempt = await throughAgent(rig, task, GATES_ONLY);
        // A task that stops in red never sees the program, and has turned it down all the same.
        return { ...attempt, code: attempt.code ?? code };
      });
    },
  };
}
