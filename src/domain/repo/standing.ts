import type { Fault } from './gates';
import { clip } from './source-text';

const FATAL = 1_000_000;
const MOST_REPORTED = 6;
const MESSAGE_CHARACTERS = 1500;

/** How far a run is from green. One that hides its tests is farther than any that shows them. */
export function distanceOf(faults: Fault[]): number {
  return faults.reduce((sum, { fatal }) => sum + (fatal ? FATAL : 1), 0);
}

/** A repair is kept only if it comes closer, and breaks no test that was seen to pass before it. */
export function gainsOn(before: Fault[], after: Fault[]): boolean {
  if (distanceOf(after) >= distanceOf(before)) return false;
  const known = new Set(before.map(({ name }) => name));
  return before.some(({ fatal }) => fatal) || after.every(({ name }) => known.has(name));
}

/** For the model. */
export function failureReport(faults: Fault[]): string {
  const shown = faults
    .slice(0, MOST_REPORTED)
    .map(({ name, what, message }) => `${name} ${what}${message ? `:\n${message.trim()}` : '.'}`)
    .map((text) => clip(text, MESSAGE_CHARACTERS));
  const more = faults.length - shown.length;
  return [...shown, ...(more > 0 ? [`And ${more} more.`] : [])].join('\n\n');
}
