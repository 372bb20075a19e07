import { constants } from 'node:fs';
import { open, realpath } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Coverage, LinesByFile, RepoTestCase } from '../../domain/ports/project-runner';

/** What a runner said, before names are made unique and messages short. Files are from the root. */
export interface Report {
  /**
   * Whether the runner got to its end. If not, the run is `no-report`, and no pass in it counts.
   * A fault of one file, after which the runner went on, belongs in `broken` instead.
   */
  ended: boolean;
  cases: {
    file?: string;
    titles: string[];
    status: RepoTestCase['status'];
    message?: string;
    /** What ran of `Setup.cover` during this test. */
    ran?: LinesByFile;
  }[];
  coverage?: Omit<Coverage, 'byTest'>;
  /** Test files that did not load, compile or run to their end. A new test may be red this way. */
  broken: { file: string; message: string }[];
  /** Why it did not end, where more is known than what it printed. */
  problem?: string;
}

export const ENDED_EARLY =
  'The process ended or was stopped before these tests did. Code under test must not exit or hang.';

/** The lines that are JSON. A killed run may leave half of one. */
export function* jsonLines(text: string): Generator<unknown> {
  for (const line of text.split('\n')) {
    try {
      if (line.startsWith('{')) yield JSON.parse(line);
    } catch {
      continue;
    }
  }
}

/** Thrown while a report is read. The run's outcome is then `output-limit`. */
export class ReportTooLarge extends Error {}

/** The run could write here, so a link, a path through one or a pipe reads as no report: ''. */
export async function readReportFile(path: string, mostBytes: number): Promise<string> {
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = constants;
  if ((await realpath(dirname(path)).catch(() => undefined)) !== dirname(path)) return '';
  const file = await open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK).catch(() => undefined);
  try {
    const found = await file?.stat();
    if (!file || !found?.isFile()) return '';
    if (found.size > mostBytes) throw new ReportTooLarge();
    return new TextDecoder().decode(await file.readFile());
  } finally {
    await file?.close();
  }
}

/** The reports of a command that starts several runners, as one. */
export const joinReports = (reports: Report[]): Report => ({
  ended: reports.length > 0 && reports.every(({ ended }) => ended),
  cases: reports.flatMap(({ cases }) => cases),
  broken: reports.flatMap(({ broken }) => broken),
});
