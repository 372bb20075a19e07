import { SPARC_ARM, tokensOf, type Result } from './results';

const Z_95 = 1.959964;

/** Wilson's 95% score interval for a share. */
export function wilson(hits: number, total: number): [low: number, high: number] {
  const centre = hits + Z_95 ** 2 / 2;
  const reach = Z_95 * Math.sqrt((hits * (total - hits)) / total + Z_95 ** 2 / 4);
  const scale = total + Z_95 ** 2;
  return [Math.max(0, (centre - reach) / scale), Math.min(1, (centre + reach) / scale)];
}

function share(among: Result[], counts: (result: Result) => boolean): string {
  const [hits, total] = [among.filter(counts).length, among.length];
  if (total === 0) return '0 of 0';
  const [low, high] = wilson(hits, total).map((bound) => Math.round(100 * bound));
  return `${hits} of ${total}, ${Math.round((100 * hits) / total)}% (${low}–${high})`;
}

function medianTime(results: Result[]): string {
  const times = results.flatMap(({ seconds }) => seconds ?? []).sort((a, b) => a - b);
  const [low, high] = [times[(times.length - 1) >> 1], times[times.length >> 1]];
  if (low === undefined || high === undefined) return 'not timed';
  const partial = times.length < results.length ? ` (${times.length} timed)` : '';
  return `${((low + high) / 2).toFixed(1)} s${partial}`;
}

const mean = (results: Result[], of: (result: Result) => number): number =>
  Math.round(results.reduce((sum, result) => sum + of(result), 0) / results.length);

const isRight = ({ right }: Result): boolean => right;
const isWrong = ({ right }: Result): boolean => !right;
const isCompleted = ({ completed }: Result): boolean => completed;
const restsOnDispute = ({ completed, disputes }: Result): boolean => completed && disputes > 0;

const FIGURES: Record<string, (results: Result[]) => string | number> = {
  'Best attempt is right': (all) => share(all, isRight),
  'Completed, but wrong': (all) => share(all.filter(isCompleted), isWrong),
  'Right, but failed': (all) => share(all.filter(isRight), ({ completed }) => !completed),
  'Completed on a dispute': (all) => all.filter(restsOnDispute).length,
  'Of those, wrong': (all) => all.filter(restsOnDispute).filter(isWrong).length,
  'Tokens a task, mean': (all) => mean(all, tokensOf),
  'Of those, written': (all) => mean(all, ({ outputTokens }) => outputTokens),
  'Time a task, median': medianTime,
};

function table(rows: string[][]): string[] {
  const [header = [], ...body] = rows;
  const widths = header.map((_, at) => Math.max(...rows.map((row) => row[at]?.length ?? 0)));
  return [header, widths.map((width) => '-'.repeat(width)), ...body].map(
    (row) => `| ${row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join(' | ')} |`,
  );
}

/** Markdown. Only the tasks that every arm has finished count, so the arms stay comparable. */
export function report(results: Result[], arms: string[], tasks: string[]): string {
  const byKey = new Map(results.map((result) => [`${result.arm}\n${result.task}`, result]));
  const done = tasks.filter((task) => arms.every((arm) => byKey.has(`${arm}\n${task}`)));
  const progress = `${done.length} of ${tasks.length} tasks are done.`;
  const hint = done.length < tasks.length ? ' Run the same command again to go on.' : '';
  if (done.length === 0) return progress + hint;

  const of = (arm: string): Result[] => done.flatMap((task) => byKey.get(`${arm}\n${task}`) ?? []);
  const figures = Object.entries(FIGURES).map(([name, figure]) => [
    name,
    ...arms.map((arm) => String(figure(of(arm)))),
  ]);
  const onlyRightIn = (arm: string, other: string): number =>
    of(arm).filter(({ task, right }) => right && !byKey.get(`${other}\n${task}`)?.right).length;
  const pairs = arms
    .slice(0, arms.indexOf(SPARC_ARM))
    .map(
      (arm) =>
        `Against "${arm}", ${SPARC_ARM} gains ${onlyRightIn(SPARC_ARM, arm)} right programs and loses ${onlyRightIn(arm, SPARC_ARM)}.`,
    );
  return [
    ...table([['', ...arms], ...figures]),
    '',
    'In brackets: the 95% Wilson interval.',
    ...pairs,
    progress + hint,
  ].join('\n');
}
