import type { Disagreement } from '../judge/evidence';
import type { CallCheck } from '../ports/author';
import { isNothing, type Behaviour } from './behaviour';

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
  const ranked = counted.toSorted((a, b) => answers(b) - answers(a));
  const agree = (a: Vote, b: Vote): boolean => conflictsOf(a, b).length === 0;
  const groups = ranked.map((seed) =>
    ranked.reduce(
      (group, vote) =>
        agree(vote, seed) && group.every((it) => agree(it, vote)) ? [...group, vote] : group,
      [] as Vote[],
    ),
  );
  const [largest = []] = groups.sort((a, b) => b.length - a.length);
  const rivals = counted.filter((vote) => !largest.includes(vote));
  // One that abstains just where the two sides differ supports neither.
  const takesSides = largest.filter((vote) => !rivals.some((rival) => agree(vote, rival)));
  const leaders = takesSides.length > 0 ? takesSides : largest;
  return { leaders, rivals, lead: takesSides.length - rivals.length };
}

/** The values of the first leader that a second one, where there is one, returns too. */
export function agreedValues({ leaders: [first, ...others] }: VoteCount): CallCheck[] {
  return Object.entries(first?.behaviour ?? {})
    .filter(([call]) => others.length === 0 || others.some(({ behaviour }) => call in behaviour))
    .filter(([, value]) => !isNothing(value))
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
    const choice = same ?? { value, candidates: [], programs: [] };
    if (!same) choices.push(choice);
    choice.candidates.push(candidate);
    choice.programs.push(codeHash);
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

function describeChoice({
  value,
  candidates: { length },
}: Disagreement['choices'][number]): string {
  return `${value} (${length === 0 ? 'a generated test' : `${length} candidate${length > 1 ? 's' : ''}`})`;
}

/** For a caller who can reply with a letter. */
export function questionWithLetters({ call, choices }: Disagreement): string {
  const lines = choices.map((choice, at) => `\n  ${letterOf(at)}) ${describeChoice(choice)}`);
  return `What should ${call} return?${lines.join('')}`;
}

export function questionInOneLine({ call, choices }: Disagreement): string {
  return spelledOut(`What should ${call} return: ${choices.map(describeChoice).join(' or ')}?`);
}
