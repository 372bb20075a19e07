import type { Disagreement } from '../judge/evidence';
import type { CallCheck } from '../ports/author';
import type { Behaviour } from './behaviour';

// Models are poor at outputs, so no value that one states outranks what its programs agree on.

/** A candidate that meets all of the caller's values. */
export interface Vote {
  candidate: number;
  codeHash: string;
  behaviour: Behaviour;
}

export interface VoteCount {
  /** The largest group that behaves alike, the one to deliver first. */
  leaders: Vote[];
  /** How many more they are than all their rivals together. */
  lead: number;
  rivals: Vote[];
}

/** Fractions count to nine digits, as they do in the tests. */
const rounded = (value: string): string =>
  value.replace(/"(?:[^"\\]|\\.)*"|-?\d+\.\d+(?:e[-+]?\d+)?|-0\b/g, (part) =>
    part.startsWith('"') ? part : String(Number(Number(part).toPrecision(9))),
  );

export const isSameValue = (a: string, b: string): boolean => rounded(a) === rounded(b);

/** A program that has no value for a call may have been given an invalid one, so it abstains. */
function conflictsOf({ behaviour: a }: Vote, { behaviour: b }: Vote): string[] {
  return Object.keys(a).filter((call) => call in b && !isSameValue(a[call]!, b[call]!));
}

export function countVotes(votes: Vote[]): VoteCount {
  const answers = ({ behaviour }: Vote): number => Object.keys(behaviour).length;
  const most = Math.max(...votes.map(answers));
  // A program that abstains on most calls would agree with any other.
  const counted = votes.filter((vote) => 2 * answers(vote) >= most);
  const groups = counted
    .toSorted((a, b) => answers(b) - answers(a))
    .map((vote) => [vote, ...counted.filter((it) => it !== vote && !conflictsOf(vote, it)[0])]);
  const [leaders = []] = groups.sort((a, b) => b.length - a.length);
  const rivals = counted.filter((vote) => !leaders.includes(vote));
  return { leaders, rivals, lead: leaders.length - rivals.length };
}

/** The values of the first leader that a second one, where there is one, returns too. */
export function agreedValues({ leaders: [first, ...others] }: VoteCount): CallCheck[] {
  return Object.entries(first?.behaviour ?? {})
    .filter(([call]) => others.length === 0 || others.some(({ behaviour }) => call in behaviour))
    .map(([call, expected]) => ({ call, expected }));
}

/** The calls that tell the leaders from a rival, the smallest first. */
export function tellingCalls({ leaders: [first], rivals }: VoteCount): string[] {
  const calls = first ? rivals.flatMap((rival) => conflictsOf(first, rival)) : [];
  return [...new Set(calls)].sort((a, b) => a.length - b.length);
}

export function choicesFor(call: string, votes: Vote[]): Disagreement['choices'] {
  const choices: Disagreement['choices'] = [];
  for (const { candidate, codeHash, behaviour } of votes) {
    const value = behaviour[call];
    if (value === undefined) continue;
    const same = choices.find((choice) => isSameValue(choice.value, value));
    if (same) same.candidates.push(candidate);
    else choices.push({ value, candidates: [candidate], sha256: codeHash });
  }
  return choices.sort((a, b) => b.candidates.length - a.candidates.length);
}

/** Messages and terminals fold white space, so what they would change is spelled as an escape. */
const spelledOut = (text: string): string =>
  text.replace(/ (?= )|[^\S ]/g, (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** An answer as the caller can send it, in words that are always read as an example. */
export const asExample = (call: string, value: string): string =>
  spelledOut(`${call} should be ${value}`);

export const letterOf = (choice: number): string => (choice + 10).toString(36);

/** The question, and then one line for each choice. */
export function questionLines({ call, choices }: Disagreement): string[] {
  const source = ({ length }: number[]): string =>
    length === 0 ? 'a generated test' : `${length} candidate${length > 1 ? 's' : ''}`;
  return [
    `What should ${call} return?`,
    ...choices.map(
      ({ value, candidates }, at) => `${letterOf(at)}) ${value} (${source(candidates)})`,
    ),
  ];
}

export const questionInOneLine = (question: Disagreement): string =>
  spelledOut(questionLines(question).join(' '));
