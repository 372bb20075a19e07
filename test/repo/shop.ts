import type { PlanRequest } from '../../src/domain/ports/project-runner';
import type { TextEdits } from '../../src/domain/ports/repo';
import { judge } from '../../src/judge/judge';
import { runBase } from '../../src/judge/repository/base';
import { judgeNewTests } from '../../src/judge/repository/new-tests';
import { RepositorySubject } from '../../src/judge/repository/subject';
import type { Policy } from '../../src/judge/subject';
import type { RepoTestSettings } from '../../src/toolchains';
import { useFewestReruns } from '../support/fewest-reruns';
import { runnerWith, workspaceOf, type Files } from './runners/fixtures';

export const SHIP = 'exports.boxes = (items, size) => Math.floor(items / size) + 1;\n';
export const FIXED_SHIP = 'exports.boxes = (items, size) => Math.ceil(items / size);\n';

export const shopTests = (
  body: string,
  source = '../src/ship.js',
) => `const assert = require('node:assert');
const { test } = require('node:test');
const { boxes } = require('${source}');

${body}`;

export const expecting = (name: string, items: number, boxes: number) =>
  `test('${name}', () => {\n  assert.strictEqual(boxes(${items}, 12), ${boxes});\n});\n`;

export const PARTLY_FULL = expecting('a partly full box', 13, 2);
export const FULL = expecting('full boxes', 24, 2);

export const SHOP = {
  'package.json': '{ "scripts": { "test": "node --test" } }\n',
  'src/ship.js': SHIP,
  'test/ship.test.js': shopTests(PARTLY_FULL),
};

export const RIGHT_PATCH = { 'src/ship.js': FIXED_SHIP, 'test/full.test.js': shopTests(FULL) };

type Asked = Partial<Policy> & PlanRequest & { request?: string };

/** The judge on a real toolchain, with no task around it. */
export function judgeWith(settings: Partial<RepoTestSettings> = {}) {
  const { runner } = runnerWith(settings);
  useFewestReruns();
  async function open(files: Files, edits: TextEdits, asked: Asked) {
    const { base, change } = await workspaceOf(files, edits);
    const runs = new Map<string, unknown>();
    const cache = {
      get: async (key: string) => runs.get(key),
      put: async (key: string, run: unknown) => void runs.set(key, run),
    };
    const plan = await runner.plan(base, asked);
    const project = { base, plan, runner, cache, strike: (text: string) => text };
    const { job = 'fix', request = '' } = asked;
    const { targets } = await runBase(project, job, request);
    const policy: Policy = { existingTests: 'keep', ...asked, job, targets };
    return { subject: await RepositorySubject.open(project, change, policy), policy };
  }
  return {
    async patch(files: Files, edits: TextEdits, asked: Asked = {}) {
      const { subject, policy } = await open(files, edits, asked);
      const judgement = await judge(subject, policy);
      const kinds = [...new Set(judgement.findings.map(({ kind }) => kind))];
      return { ...judgement, kinds, runs: [...subject.log.records.values()] };
    },
    /** Why the red gate refuses these tests, if it does. */
    async tests(files: Files, edits: TextEdits, asked: Asked = {}) {
      const { subject, policy } = await open(files, edits, asked);
      return (await judgeNewTests(subject, policy, asked.request)).problem;
    },
  };
}
