import { type Claim, linesOf, locate } from './findings';
import type { BatchFinding, Measurement } from './results';

export interface Review {
  findings: BatchFinding[];
  remarks: string[];
}

const FINDINGS_SHOWN = 20;
const POINT_LENGTH = 1_000;
const MARKER = /^(?:[-*+•]|\d{1,3}[.)]|#{1,6})\s+/;
// Follows a file's name: ":12", "#L12", ", line 12", "` (lines 12-14)".
const LINE_AFTER = /^[`*_'"]{0,4}(?::\s?|#L|[\s,:(]{1,3}(?:(?:at|on) )?(?:lines? |L))(\d{1,7})/i;
const LINE_ANYWHERE = /\blines?[\s:*]{1,4}(\d{1,7})/i;
const REST_OF_PLACE = /^(?:[-–:]\d{1,7})?[\s`*_)\]:,.–—-]{0,8}?(?=`?[^\s`*_)\]:,.–—-])/;

export function numbered(lines: string[]): string {
  return lines.map((line, index) => `${index + 1}| ${line}`).join('\n');
}

/** Tells the reviewer what was measured, and how to name a place. */
export function reviewGuidance(measured: Measurement | null, findings: BatchFinding[]): string {
  const form =
    'Each line of the files starts with its number. Give each finding as one list item, ' +
    'in the form "FILE:LINE: what is wrong".';
  if (!measured) return `Review these documents; there is no code. ${form}`;
  const { file, tests, typeErrors, coverage, complexity } = measured;
  return [
    `${file} is the delivered code. Measured on it: ${tests.passed} tests passed and ${tests.failed} failed; ` +
      `${typeErrors.length} type errors` +
      (coverage ? `; ${coverage.covered} of ${coverage.total} lines covered` : '') +
      (complexity ? `; highest complexity ${complexity.highest}.` : '.'),
    ...findings
      .slice(0, FINDINGS_SHOWN)
      .map((found) => `- ${found.file}:${found.line}: ${found.message.slice(0, 200)}`),
    `Report only what the measurements miss. ${form}`,
  ].join('\n');
}

/** List items and paragraphs. What is indented under one belongs to it, unless it names a place. */
function pointsOf(reply: string, namesPlace: (text: string) => boolean): string[] {
  const points: string[] = [];
  let afterBlank = true;
  for (const line of linesOf(reply)) {
    const text = line.trim().slice(0, POINT_LENGTH);
    const last = points.at(-1);
    if (text !== '' && !text.startsWith('```')) {
      const content = text.replace(MARKER, '');
      const opens = !/^\s\s/.test(line) && (afterBlank || content !== text);
      if (last === undefined || opens || (namesPlace(content) && namesPlace(last))) {
        points.push(content);
      } else points[points.length - 1] = `${last} ${content}`.slice(0, POINT_LENGTH);
    }
    afterBlank = text === '';
  }
  return points;
}

/** The first file that the text names, and the line that goes with it. */
function claimIn(text: string, names: RegExp, spellings: Map<string, string>): Claim | undefined {
  const named = names.exec(text);
  if (!named) return undefined;
  const file = spellings.get(named[0]) ?? spellings.get(named[0].toLowerCase()) ?? named[0];
  const after = text.slice(named.index + named[0].length);
  const attached = LINE_AFTER.exec(after);
  const line = (attached ?? LINE_ANYWHERE.exec(text))?.[1];
  if (line === undefined) return undefined;
  const leads = attached && !/[\p{L}\d]/u.test(text.slice(0, named.index));
  const rest = leads ? after.slice(attached[0].length).replace(REST_OF_PLACE, '') : '';
  return { kind: 'review', file, line: Number(line), message: /\p{L}/u.test(rest) ? rest : text };
}

/** Takes a model's review in any Markdown. Only a point that names a real line is a finding. */
export function readReview(reply: string, files: Map<string, string[]>): Review {
  const known = [...files.keys()].sort((a, b) => b.length - a.length);
  const spellings = new Map([
    ...known.map((name) => [name.toLowerCase(), name] as const),
    ...known.map((name) => [name, name] as const),
  ]);
  const choices = known.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');
  const names = new RegExp(`(?<![\\w.-])(?:${choices})(?!\\w)`, 'i');
  const claimOf = (text: string): Claim | undefined => claimIn(text, names, spellings);

  const review: Review = { findings: [], remarks: [] };
  for (const point of new Set(pointsOf(reply, (text) => claimOf(text) !== undefined))) {
    const claim = claimOf(point);
    const finding = claim && locate(claim, files);
    if (finding) review.findings.push(finding);
    else review.remarks.push(point);
  }
  return review;
}
