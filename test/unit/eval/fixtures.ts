import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Model, ModelRequest } from '../../../src/domain/ports/model';

export function scratch() {
  const dir = mkdtempSync(join(tmpdir(), 'sparc-eval-'));
  afterAll(() => rmSync(dir, { recursive: true, force: true }));
  let count = 0;
  const path = () => join(dir, String(count++));
  const file = (content: string | Buffer | object[]) => {
    const name = path();
    const isRows = Array.isArray(content);
    writeFileSync(name, isRows ? content.map((row) => JSON.stringify(row)).join('\n') : content);
    return name;
  };
  return { path, file };
}

/** In the form of HumanEvalPack: a helper, a misspelt entry point, undeclared variables. */
export const JAVASCRIPT_ROW = {
  task_id: 'Own/1',
  entry_point: 'halveit',
  instruction: 'Write a JavaScript function `const halveIt = (n)`.\n>>> halveIt(4)\n2',
  declaration: 'const twice = (n) => 2 * n\n\nconst halveIt = (n) => {\n',
  canonical_solution: '  half = n / 2\n  return half\n}\n',
  buggy_solution: '  return n - 2\n}\n',
  test: 'const test = () => {\n  for (n of [4, 6]) console.assert(twice(halveIt(n)) === n)\n}\ntest()\n',
};

export const PYTHON_ROW = {
  task_id: 'Own/2',
  entry_point: 'halve',
  prompt:
    'import math\n\ndef twice(n):\n    return 2 * n\n\ndef halve(n):\n    """\n    >>> halve(4)\n    2\n    """\n',
  canonical_solution: '    return n // 2\n',
  test: 'def check(candidate):\n    assert twice(candidate(6)) == 6\n',
};

/** Gives the replies in turn and repeats the last. Each call costs 100 tokens. */
export function modelSaying(replies: string[], takesPrefix = true) {
  const requests: ModelRequest[] = [];
  const model: Model = {
    prepare: async () => ({ name: 'scripted', contextTokens: 8192, takesPrefix, concurrency: 1 }),
    async generate(request) {
      const text = replies[requests.push(request) - 1] ?? replies.at(-1)!;
      return { text, cutOff: false, inputTokens: 80, outputTokens: 20, durationMs: 1 };
    },
    health: async () => ({ ok: true, detail: '' }),
    close: async () => {},
  };
  return { model, requests };
}

export const RESULT = {
  task: '1',
  arm: 'durable-sparc',
  completed: true,
  right: true,
  disputes: 0,
  modelCalls: 1,
  inputTokens: 80,
  outputTokens: 20,
};
