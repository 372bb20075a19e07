import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf, UsageError } from '../../src/cli/failures';
import { isAttachedTest } from '../../src/domain/repo/caller-tests';
import { FILE_NAMES } from '../../src/toolchains/list';
import { parseLine } from '../eval/json-lines';
import type { BaseCheckout, Instance } from '../swe/instances';

/** One run of mini-swe-agent, and what the official harness made of its patch. */
export interface Recording {
  /** A command that timed out has no exit code, nor has the one that submits. */
  commands: { command: string; exitCode?: number }[];
  patch: string;
  resolved: boolean;
}

const Trajectory = z.object({
  info: z.object({ submission: z.string() }),
  messages: z.array(z.object({ role: z.string(), content: z.string() })),
});
const Report = z.object({ resolved: z.boolean() });

const filesOf = (runs: string, id: string): [string, string] => [
  join(runs, 'trajs', id, `${id}.traj.json`),
  join(runs, 'logs', id, 'report.json'),
];

export const isRecorded = (runs: string, id: string): boolean =>
  filesOf(runs, id).every(existsSync);

function readJson<Row>(file: string, schema: z.ZodType<Row>, key = ''): Row {
  let value: Record<string, unknown> | null;
  try {
    value = JSON.parse(readFileSync(file, 'utf8')) as typeof value;
  } catch (error) {
    throw new UsageError(`${file}: ${messageOf(error)}.`);
  }
  return parseLine(schema, { value: value?.[key] ?? value, place: file });
}

export function readRecording(runs: string, id: string): Recording {
  const [trajectory, report] = filesOf(runs, id);
  const { info, messages } = readJson(trajectory, Trajectory);
  const commands = messages.flatMap(({ role, content }, index) => {
    const [block, another] = content.matchAll(/```bash\s*\n(.*?)\n```/gs);
    // That agent runs nothing unless a reply has exactly one block.
    if (role !== 'assistant' || !block?.[1]?.trim() || another) return [];
    const code = /^<returncode>(-?\d+)</.exec(messages[index + 1]?.content ?? '')?.[1];
    return { command: block[1].trim(), exitCode: code === undefined ? undefined : Number(code) };
  });
  return { commands, patch: info.submission, resolved: readJson(report, Report, id).resolved };
}

/** A task is named after its pull request. */
function testPatchOfPullRequest(base: BaseCheckout, id: string): string {
  const head = `refs/pull/${id.replace(/.*-/, '')}/head`;
  if (!base.inClone(['for-each-ref', head]))
    throw new UsageError(`it has no test_patch, and ${base.clone} lacks ${head}. Fetch that.`);
  const diff = ['diff', '--no-renames', `${base.commit}...${head}`];
  const paths = base.inClone([...diff, '--name-only', '-z']).split('\0');
  const tests = paths.filter((path) => isAttachedTest(FILE_NAMES, path));
  return tests.length > 0 ? base.inClone([...diff, '--full-index', '--', ...tests]) : '';
}

/** The files of the hidden tests, by path. */
export function hiddenTestsOf(base: BaseCheckout, instance: Instance): Record<string, string> {
  const changed = base.stage(
    instance.test_patch ?? testPatchOfPullRequest(base, instance.instance_id),
  );
  const tests = changed.filter(
    ({ path }) => isAttachedTest(FILE_NAMES, path) && base.git(['ls-files', '--', path]),
  );
  if (tests.length === 0) throw new UsageError('its hidden tests hold no test file.');
  return Object.fromEntries(tests.map(({ path }) => [path, base.git(['show', `:${path}`])]));
}
