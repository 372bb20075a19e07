import { getMetadataStorage } from 'class-validator';
import { DEFAULT_TTL_SECONDS } from '../../../src/a2a/namespaces';
import { DEFAULT_AGENT_SETTINGS } from '../../../src/a2a/settings';
import { BUILT_IN_AGENT_TYPES } from '../../../src/a2a/sparc/agent-types';
import { TaskOptionsDto } from '../../../src/a2a/sparc/task-options';
import { workflowOptions } from '../../../src/a2a/sparc/workflow-options';
import { FINDING_KINDS } from '../../../src/domain/judge/findings';
import { VERDICTS } from '../../../src/domain/judge/evidence';
import * as options from '../../../src/domain/sparc/options';
import { codeIn, namesUnder, rowsUnder } from './pages';

const TASKS = 'docs/reference/tasks.md';
const JUDGE = 'docs/reference/judge.md';

test('the reference has every task option, and no other', () => {
  const rules = getMetadataStorage().getTargetValidationMetadatas(TaskOptionsDto, '', true, false);
  expect(new Set(namesUnder(TASKS, 'Option'))).toEqual(new Set(rules.map((it) => it.propertyName)));
});

test("the reference gives the code's defaults and budgets", () => {
  const coder = BUILT_IN_AGENT_TYPES.find(
    ({ id }) => id === DEFAULT_AGENT_SETTINGS.defaultAgentType,
  )!;
  const defaults = {
    ...workflowOptions(coder, {}, 'task' as any),
    // These are applied where they are used.
    candidates: options.DEFAULT_CANDIDATES,
    mutationSeconds: options.DEFAULT_MUTATION_SECONDS,
    memoryTtl: DEFAULT_TTL_SECONDS,
    engine: options.ENGINES[0],
    existingTests: options.EXISTING_TESTS[0],
  };
  for (const [names, , value] of rowsUnder(TASKS, 'Option').filter((row) => /^`/.test(row[2]))) {
    const [name] = codeIn(names);
    expect([name, value]).toEqual([name, `\`${defaults[name]}\``]);
  }

  const budget = (column: number) =>
    Object.fromEntries(
      rowsUnder(TASKS, '`budget`').map((row) => [codeIn(row[0]), +row[column].replaceAll(',', '')]),
    );
  expect([budget(2), budget(3)]).toEqual([options.AGENT_BUDGET, options.DEFAULT_BUDGET]);
});

test('the reference has every verdict and finding, and no other', () => {
  expect(new Set(namesUnder(JUDGE, 'Verdict'))).toEqual(new Set([...VERDICTS, 'unproven']));
  expect(new Set(namesUnder(JUDGE, 'Kind'))).toEqual(new Set(FINDING_KINDS));
});
