import { z } from 'zod';
import { fence, paragraphs } from '../../src/model/prompts/background';
import type { EvalTask } from './task';

const common = {
  task_id: z.string(),
  entry_point: z.string().regex(/^[A-Za-z_]\w*$/),
  canonical_solution: z.string(),
  test: z.string(),
};

const JavaScriptRow = z.object({
  ...common,
  instruction: z.string(),
  declaration: z.string(),
  buggy_solution: z.string(),
});

const PythonRow = z.object({ ...common, prompt: z.string() });

/**
 * The set's code is a script, with undeclared variables that a module refuses, so it is compiled as a
 * function's body. `console.assert` only prints, so the tests get one that throws. They take their
 * helpers from the data, never from the program that they judge.
 */
function javaScriptTests(name: string, script: string): string {
  return `import { test } from 'node:test';
import assert from 'node:assert/strict';
import { ${name} as candidate } from './implementation';

test('hidden', () => {
  let seed = 1;
  Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const checking = { ...console, assert: (holds) => assert.ok(holds) };
  new Function('console', '${name}', ${JSON.stringify(script)})(checking, candidate);
});
`;
}

export const JavaScriptTask = JavaScriptRow.transform((row): EvalTask => {
  // `entry_point` can be misspelt, so the name is that of the last function declared.
  const opening = [...row.declaration.matchAll(/^(?:const|function) (\w+)/gm)].at(-1);
  const name = opening?.[1] ?? row.entry_point;
  const helpers = row.declaration.slice(0, opening?.index ?? 0).trim();
  const asModule = (body: string): string => {
    const script = `${row.declaration}${body}\nreturn ${name};`;
    return `export const ${name} = new Function(${JSON.stringify(script)})();\n`;
  };
  return {
    id: row.task_id,
    language: 'javascript',
    request: paragraphs(
      row.instruction,
      helpers && `It builds on this code; include what you use:\n${fence(helpers, 'javascript')}`,
    ),
    functionName: name,
    hiddenTests: javaScriptTests(name, `${helpers}\n;${row.test}`),
    solution: asModule(row.canonical_solution),
    wrongSolution: asModule(row.buggy_solution),
  };
});

export const PythonTask = PythonRow.transform((row): EvalTask => {
  const name = row.entry_point;
  return {
    id: row.task_id,
    language: 'python',
    request: row.prompt,
    functionName: name,
    // The prompt brings the tests' helpers, and the import then replaces its empty function.
    hiddenTests: `${row.prompt}

from implementation import ${name}
${row.test}

def test_hidden():
    import random
    random.seed(1)
    check(${name})
`,
    solution: row.prompt + row.canonical_solution,
    // The set has no faulty programs, but the prompt alone is one that returns nothing.
    wrongSolution: row.prompt,
  };
});
