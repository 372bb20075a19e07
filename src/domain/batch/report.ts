import type { Operation } from './options';
import type {
  Analysis,
  BatchMetrics,
  Item,
  Optimization,
  Processed,
  ResultsByOperation,
  TestedCode,
} from './results';

interface Layout<Result> {
  title: string;
  columns: string[];
  cells(result: Result): (string | number)[];
  details(result: Result): string[];
}

const NONE = '-';

/** One line, in which nothing outside a code span can become a link, an image or HTML. */
function plain(text: string): string {
  return text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .replace(/(?<!`)(`[^`]+`)(?!`)|[\\`<[]/g, (found, span?: string) => span ?? `\\${found}`)
    .trim();
}

const seconds = (milliseconds: number): string => `${(milliseconds / 1000).toFixed(1)} s`;

const testsOf = ({ passed, failed }: TestedCode['tests']): string =>
  `${passed} of ${passed + failed}`;

const ANALYSIS: Layout<Analysis> = {
  title: 'Analysis',
  columns: ['Tests passed', 'Lines covered', 'Type errors', 'Highest complexity', 'Findings'],
  cells: ({ measured, findings }) => [
    measured ? testsOf(measured.tests) : NONE,
    measured?.coverage ? `${measured.coverage.covered} of ${measured.coverage.total}` : NONE,
    measured?.typeErrors.length ?? NONE,
    measured?.complexity?.highest ?? NONE,
    findings.length,
  ],
  details: ({ findings, remarks, notices }) => [
    ...findings.map(({ file, line, source, message }) => `${file}:${line} (${source}) ${message}`),
    ...remarks.map((remark) => `The model also said: ${remark}`),
    ...notices,
  ],
};

const PROCESSING: Layout<Processed> = {
  title: 'Processing',
  columns: ['Verdict', 'Model calls', 'Artifacts'],
  cells: ({ verdict, usage, artifacts }) => [verdict ?? NONE, usage.modelCalls, artifacts.length],
  details: ({ text }) => text.split('\n').filter((line) => line.trim() !== ''),
};

const COMPARED: ((code: TestedCode) => string | number)[] = [
  ({ tests }) => testsOf(tests),
  ({ lines }) => lines,
  ({ complexity }) => complexity?.highest ?? NONE,
  ({ typeErrors }) => typeErrors.length,
];

const OPTIMIZATION: Layout<Optimization> = {
  title: 'Optimization',
  columns: ['Outcome', 'Tests passed', 'Lines', 'Highest complexity', 'Type errors'],
  cells: ({ outcome, before, after }) => [
    outcome,
    ...COMPARED.map((figure) => `${figure(before)} → ${figure(after)}`),
  ],
  details: ({ artifact, reason, notices }) => [
    ...(artifact ? [`The refactored code is the artifact ${artifact}.`] : []),
    ...(reason ? [`Rolled back: ${reason}`] : []),
    ...notices,
  ],
};

const LAYOUTS: { [O in Operation]: Layout<ResultsByOperation[O]> } = {
  parallel_analysis: ANALYSIS,
  concurrent_processing: PROCESSING,
  batch_optimization: OPTIMIZATION,
};

export function headlineOf({ succeeded, failed, ...metrics }: BatchMetrics): string {
  return (
    `${succeeded} of ${succeeded + failed} items succeeded in ${seconds(metrics.wallTimeMs)}: ` +
    `${seconds(metrics.itemTimeMs)} of item time, at most ${metrics.peakConcurrency} at once, ` +
    `${metrics.inputTokens + metrics.outputTokens} tokens.`
  );
}

const row = (cells: (string | number)[]): string =>
  `| ${cells.map((cell) => plain(String(cell)).replaceAll('|', '\\|')).join(' | ')} |`;

/** All of a batch's items as one Markdown document: a table, then each item's particulars. */
export function composeReport<O extends Operation>(
  operation: O,
  items: Item<ResultsByOperation[O]>[],
  metrics: BatchMetrics,
): string {
  const layout: Layout<ResultsByOperation[O]> = LAYOUTS[operation];
  const entries = items.map((item, index) => ({
    number: index + 1,
    ...('result' in item
      ? {
          taskId: item.result.taskId,
          cells: layout.cells(item.result),
          details: layout.details(item.result),
        }
      : {
          taskId: item.error.data?.taskId ?? NONE,
          cells: layout.columns.map((_, column) => (column === 0 ? 'error' : NONE)),
          details: [`Error ${item.error.code}: ${item.error.message}`],
        }),
  }));
  const columns = ['Item', 'Task', ...layout.columns];
  const table = [
    columns,
    columns.map(() => '---'),
    ...entries.map(({ number, taskId, cells }) => [number, taskId, ...cells]),
  ];
  const sections = entries
    .filter(({ details }) => details.length > 0)
    .flatMap(({ number, taskId, details }) => [
      taskId === NONE ? `## Item ${number}` : `## Item ${number}: ${plain(taskId)}`,
      details.map((detail) => `- ${plain(detail)}`).join('\n'),
    ]);
  const parts = [`# ${layout.title}`, headlineOf(metrics), table.map(row).join('\n'), ...sections];
  return `${parts.join('\n\n')}\n`;
}
