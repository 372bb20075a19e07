import { createHash } from 'node:crypto';
import type { Conventions, RepoTestRun } from '../../domain/ports/project-runner';
import type { Change, FileContent, Repo, TextEdits, Workspace } from '../../domain/ports/repo';

/** A change in two parts. A source file with tests inside it can be in both, in two versions. */
export interface Split {
  /** Laid on the base, this gives the old code with the new tests. */
  tests: Change;
  /** Laid on the base, this gives the new code with the old tests. */
  code: Change;
}

/** The one definition of a test file: by the toolchain's conventions, or because it reported tests. */
function testFileRule(
  { base }: Workspace,
  conventions: Conventions,
  baseRun?: RepoTestRun,
): (path: string) => Promise<boolean> {
  const reported = new Set(baseRun?.cases.map(({ file }) => file));
  return async (path) => {
    if (conventions.isTest(path)) return true;
    const text = reported.has(path) ? await base.readText(path) : undefined;
    if (text === undefined) return false;
    const withoutTests = (await conventions.withTestsOf?.(path, text, '')) ?? text;
    return withoutTests === text;
  };
}

export async function splitChange(
  workspace: Workspace,
  conventions: Conventions,
  baseRun?: RepoTestRun,
): Promise<Split> {
  const { base, change } = workspace;
  const isTest = testFileRule(workspace, conventions, baseRun);
  const changed = base.with(change);
  const tests = new Map<string, FileContent | null>();
  const code = new Map<string, FileContent | null>();
  const inner: Record<keyof Split, TextEdits> = { tests: {}, code: {} };

  for (const [path, content] of change) {
    if (await isTest(path)) {
      tests.set(path, content);
      continue;
    }
    const [before = '', after] = [await base.readText(path), await changed.readText(path)];
    const withNewTests =
      after === undefined
        ? before
        : ((await conventions.withTestsOf?.(path, before, after)) ?? before);
    if (after === undefined || withNewTests === before) {
      code.set(path, content);
      continue;
    }
    inner.tests[path] = withNewTests;
    inner.code[path] = (await conventions.withTestsOf?.(path, after, before)) ?? after;
  }
  return {
    tests: new Map([...tests, ...(await base.changeOf(inner.tests))]),
    code: new Map([...code, ...(await base.changeOf(inner.code))]),
  };
}

export async function textsOf(
  { base }: Pick<Workspace, 'base'>,
  change: Change,
): Promise<TextEdits> {
  const files = base.with(change);
  const texts: TextEdits = {};
  for (const [path, content] of change) {
    const text = content && (await files.readText(path));
    if (text !== undefined) texts[path] = text;
  }
  return texts;
}

/** As `evidence.json` lists test files: each hash is of the text in UTF-8, with LF line ends. */
export async function testHashesOf(
  base: Repo,
  tests: Change,
): Promise<{ path: string; sha256: string }[]> {
  const texts = await textsOf({ base }, tests);
  return [...tests].flatMap(([path, content]) =>
    content
      ? {
          path,
          sha256: createHash('sha256')
            .update(texts[path] ?? content.bytes)
            .digest('hex'),
        }
      : [],
  );
}
