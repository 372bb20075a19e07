import type { WireTask } from '../client/wire';
import { stateOf, textOf } from '../client/wire';
import { formatAge, shorten } from './format';
import { safeLine } from './safe-text';
import { paintState } from './task-summary';
import type { Colors } from './terminal';

const HEADINGS = ['ID', 'STATE', 'PHASE', 'UPDATED', 'REQUEST'];
const PIPED_REQUEST_WIDTH = 100;
const MIN_REQUEST_WIDTH = 10;

/** With no `columns` the table is for a pipe: cells are split by tabs and times are exact. */
export function taskTable(tasks: WireTask[], colors: Colors, columns?: number): string {
  const rows = tasks.map((task) => {
    const { timestamp } = task.status;
    const updated =
      timestamp && columns ? formatAge(Date.now() - Date.parse(timestamp)) : timestamp;
    const request = textOf(task.history?.find(({ role }) => role === 'ROLE_USER'));
    return [task.id, stateOf(task.status), task.metadata?.sparc?.phase, updated, request].map(
      (cell) => shorten(safeLine(cell?.slice(0, 1000) ?? ''), PIPED_REQUEST_WIDTH) || '-',
    );
  });
  if (!columns) return [HEADINGS, ...rows].map((row) => row.join('\t')).join('\n');

  const widths = HEADINGS.slice(0, -1).map(
    (heading, index) =>
      rows.reduce((most, row) => Math.max(most, row[index]?.length ?? 0), heading.length) + 2,
  );
  const rest = Math.max(MIN_REQUEST_WIDTH, columns - 1 - widths.reduce((a, b) => a + b));
  const fit = (row: string[]): string[] =>
    row.map((cell, index) => (widths[index] ? cell.padEnd(widths[index]) : shorten(cell, rest)));
  const lines = tasks.map((task, index) => {
    const [id, state, ...others] = fit(rows[index] ?? []);
    return [id, paintState(stateOf(task.status), colors, state), ...others].join('');
  });
  return [colors.dim(fit(HEADINGS).join('')), ...lines].join('\n');
}
