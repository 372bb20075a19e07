import { z } from 'zod';
import { parseLine, readJsonLines } from '../eval/json-lines';
import type { EvalTask } from '../eval/task';
import { readTasks } from '../eval/task-file';

/** A faulty function in a repository of its own. */
export interface BuggyTask extends EvalTask {
  files: Record<string, string>;
  /** The file that the hidden tests judge, and the function in it. */
  path: string;
  name: string;
}

const Row = z.object({
  declaration: z.string(),
  docstring: z.string(),
  buggy_solution: z.string(),
});

function buggyTask(task: EvalTask, row: z.infer<typeof Row>): BuggyTask {
  const name = task.functionName ?? '';
  const path = `src/${name}.js`;
  const manifest = { name: 'sample', private: true, scripts: { test: 'node --test' } };
  // The set's code is a script with undeclared variables, which an ES module would refuse.
  const source = `${(row.declaration + row.buggy_solution).trim()}\n\nmodule.exports = { ${name} };\n`;
  const smokeTest = `const { test } = require('node:test');
const assert = require('node:assert');
const { ${name} } = require('../${path}');

test('is exported', () => {
  assert.strictEqual(typeof ${name}, 'function');
});
`;
  return {
    ...task,
    name,
    path,
    request: `Fix the bug in the JavaScript function \`${name}\`. This is what it should do:\n${row.docstring.trim()}`,
    files: {
      'package.json': `${JSON.stringify(manifest, null, 2)}\n`,
      [path]: source,
      [`test/${name}.test.js`]: smokeTest,
    },
  };
}

/** Reads HumanEvalPack in JavaScript. No repository holds a test of what its function returns. */
export function readBuggyTasks(file: string): BuggyTask[] {
  const rows = readJsonLines(file).map((line) => parseLine(Row, line));
  return readTasks(file).map((task, index) => buggyTask(task, rows[index]!));
}

/** A CommonJS file as the module that the hidden tests import. */
export function asImplementation({ name }: BuggyTask, source: string): string {
  return `const module = { exports: {} };
new Function('module', 'exports', ${JSON.stringify(source)})(module, module.exports);
export const ${name} = module.exports.${name};
`;
}
