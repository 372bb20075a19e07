import type { Brief } from '../../../src/domain/ports/author';
import {
  agreedValues,
  asExample,
  choicesFor,
  countVotes,
  isSameValue,
  letterOf,
  tellingCalls,
  type Vote,
} from '../../../src/domain/sparc/agreement';
import type { Ballot } from '../../../src/domain/sparc/behaviour';
import type { Disagreement, Dispute, Evidence } from '../../../src/domain/judge/evidence';
import type { Language } from '../../../src/domain/language';
import type { TextRef } from '../../../src/domain/content';
import type { Trial } from '../../../src/domain/sparc/trial';
import type { SparcDependencies } from '../../dependencies';
import type { Quick } from '../../queues';
import { TaskFiles } from '../../task/task-files';

export type Voter = Pick<Trial, 'candidate' | 'codeHash'> & { ballotHash: string };

export interface PollResult {
  /** The candidates of the largest group, the one to deliver first. */
  leaders: number[];
  /** How many more they are than all their rivals together. */
  lead: number;
  /** Where a rival differs from the leaders, even in a value that no example could state. */
  dissent?: Disagreement;
  /** A test file that records what the leaders return for the inputs. */
  testsHash?: string;
  /** The generated tests that the leaders contradict. */
  disputes: Dispute[];
  /** What to ask the caller, should the leaders not win. */
  disagreement?: Disagreement;
}

type Request = Pick<Brief<TextRef>, 'language' | 'request' | 'guidance'>;

export interface VoteActivities {
  countVotes(language: Language, voters: Voter[]): Quick<PollResult>;
  /** A reply that is a choice's letter, or a value, as an example. */
  readAnswer(language: Language, asked: Disagreement, replyHash: string): Quick<string | undefined>;
  /** The programs of a failed attempt that gave the value which the caller has chosen since. */
  findChosenPrograms(brief: Request, evidenceHash: string): Quick<string[]>;
}

export function createVoteActivities({ store, author }: SparcDependencies): VoteActivities {
  const { reader } = author;
  return {
    async countVotes(language, voters) {
      const files = await TaskFiles.open(store);
      const votes: (Vote & Ballot)[] = await Promise.all(
        voters.map(async (it) => ({ ...it, ...(await files.readJson<Ballot>(it.ballotHash)) })),
      );
      const count = countVotes(votes);
      const { objections = [] } = votes.find((vote) => vote === count.leaders[0]) ?? {};
      const isLiteral = (value: string): boolean => reader.asLiteral(language, value) !== undefined;

      const counted = [...count.leaders, ...count.rivals];
      const [telling] = tellingCalls(count);

      // Only a call with literal arguments and a literal value can become an example.
      const guesses = votes.flatMap((vote) => vote.objections.flatMap(({ check }) => check ?? []));
      const isAskable = (call: string): boolean =>
        objections.length === 0 || guesses.some((guess) => guess.call === call);
      const disagreement = [...tellingCalls(count), ...guesses.map(({ call }) => call)]
        .filter(isAskable)
        .map((call): Disagreement => {
          const choices = choicesFor(call, counted);
          const value = guesses.find((guess) => guess.call === call)?.expected;
          if (value && !choices.some((choice) => isSameValue(choice.value, value))) {
            choices.push({ value, candidates: [], programs: [] });
          }
          return { call, choices: choices.filter((choice) => isLiteral(choice.value)) };
        })
        .find(({ choices }) => choices.length > 1);

      const agreed = agreedValues(count).filter(({ expected }) => isLiteral(expected));
      const isRecorded = objections.length === 0 && agreed.length > 0;
      const { length } = count.leaders;
      const who =
        length > 1
          ? `${length} candidates that pass all else return`
          : 'the one candidate that passes all else returns';
      return {
        leaders: count.leaders.map(({ candidate }) => candidate),
        lead: count.lead,
        dissent:
          telling === undefined
            ? undefined
            : { call: telling, choices: choicesFor(telling, counted) },
        testsHash: isRecorded
          ? await files.put(reader.examplesAsTests(language, agreed))
          : undefined,
        disputes: objections.map(({ test, expected, actual }) => ({
          test,
          reason: `It expects ${expected}, but ${who} ${actual}.`,
        })),
        disagreement,
      };
    },

    async readAnswer(language, { call, choices }, replyHash) {
      const files = await TaskFiles.open(store);
      const reply = (await files.resolve<string>({ hash: replyHash })).trim();
      const letter = /^\(?([a-z])(?:[.)]?$|\) )/i.exec(reply)?.[1]?.toLowerCase();
      const chosen =
        choices.find((_, at) => letterOf(at) === letter) ??
        choices.find(({ value }) => value === JSON.stringify(reply));
      const value = chosen?.value ?? reader.asLiteral(language, reply.replace(/\.$/, ''));
      return value && asExample(call, value);
    },

    async findChosenPrograms(brief, evidenceHash) {
      const files = await TaskFiles.open(store);
      const { question } = await files.readJson<Partial<Evidence>>(evidenceHash);
      if (!question) return [];
      const examples = reader.examples(await files.resolve<Brief>(brief));
      const answer = examples.find(({ call }) => call === question.call);
      const chosen = question.choices.find(
        ({ value }) => answer && isSameValue(value, answer.expected),
      );
      return chosen?.programs ?? [];
    },
  };
}
