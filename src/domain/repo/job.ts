export const REPO_JOBS = ['fix', 'make-pass', 'refactor', 'tests'] as const;

/** `fix` is also a feature: any change that new tests can tell from the base. */
export type JobKind = (typeof REPO_JOBS)[number];

const OPENING_CHARACTERS = 400;
const LEAD_IN = /^(?:[\s"'*>#-]|please\b|can you\b|could you\b|now\b|just\b|only\b|,){0,12}/;
const TEST = '(?:tests?|specs?|suite|ci|test_\\w+|test[a-z]\\w+)';

const TEST_NAME = String.raw`(?:\S*(?:\btest_\w+|_test\.\w+|\.(?:test|spec)\.\w+)\S*)`;
const FAILS = String.raw`(?:fails?|(?:is|are) (?:failing|red|broken))\b`;

const MAKE_PASS = new RegExp(
  `\\b(?:make|get|turn)\\b(?:(?! and |;).){0,120}?\\b${TEST}\\b.{0,160}?\\b(?:pass(?:ing)?|green)\\b|` +
    `^fix (?:(?:the|this|these|that|my|our|all|a) ){0,2}(?:(?:failing|broken|red) (?:\\S+ )?${TEST}|${TEST} fail|${TEST_NAME})|` +
    `^(?:(?:the|this|these|my|our) )?(?:${TEST_NAME}|tests?(?: [^\\s"'\`]+| ["'\`].{1,160}["'\`])?|ci) ${FAILS}`,
);
/** A condition on other work, and not the work itself. */
const KEEP_PASSING =
  /\b(?:make (?:sure|certain)|ensur(?:e|ing)|keep(?:ing|s)?|still pass|(?:must|should) (?:all |still )?pass)\b.*/;
const QUOTED = /(?<!\w)(["'`]).*?\1(?!\w)/g;

const REFACTOR = /^(?:refactor|restructure|reorgani[sz]e)\b/;
const SAME_BEHAVIOUR =
  /\b(?:without changing|with no change (?:in|to)|preserving) (?:its |the |any )?behaviou?r\b(?! (?:of|for) (?:existing|other|old|current))/;
const CODE_UNIT = String.raw`(?:(?:helper|function|method|module)s?|class(?:es)?|(?:the|this|dead|duplicated?) code)(?=$|[.,;:]| (?:in|into|of|to|from|out|called|named)\b)`;
const CODE_NAME = String.raw`\x60?(?:[\w/.-]+\.(?:[cm]?[jt]sx?|py|go)\b|\w+\(\))`;
const FEW_WORDS = String.raw`(?:(?!(?:in|of|from|on|for|by|with)\b)\S+ ){0,3}`;
/** These verbs are also what programs do to data, so their object has to be code. */
const RESHAPES_CODE = new RegExp(
  `^(?:simplify|tidy(?: up)?|clean up|deduplicate|inline|extract|split|move|rename) (?:${CODE_NAME}|${FEW_WORDS}${CODE_UNIT})|` +
    `^(?:extract|split|move)\\b.* (?:into|to) (?:${CODE_NAME}|${FEW_WORDS}${CODE_UNIT})`,
);
const NEW_BEHAVIOUR =
  /^(?:add|implement|support|fix|make|allow|change)\b|\b(?:should|when|if|returns?|instead|bug|wrong|fails?|must)\b/;
const TESTS =
  /^(?:write|add|create|generate) (?:(?:a|an|some|more|the|missing|new|unit|regression|integration|failing|pytest|jest|vitest|go) ){0,3}(?:tests?|specs?)(?: cases?| coverage| suite)?(?: (?:for|to|of|that|which|covering|only|in|around)\b|[:.]|$)|^(?:improve|increase|raise) (?:the )?(?:test )?coverage\b/;
const ALSO_CHANGES =
  /(?:\b(?:and|then|also),?|[.;,!:\n])\s*(?:(?:then|please|also|-) )*(?:fix|implement|correct|repair|resolve|make (?:it|them) pass)\b(?! (?:\w+ )?(?:is|are)\b)/;
const ALSO_ADDS = /\b(?:and|to|then) (?:add(?! (?:\w+ )?tests?\b)|support|accept|reject|return)\b/;

function isRefactoring(first: string, opening: string): boolean {
  if (ALSO_CHANGES.test(opening) || ALSO_ADDS.test(first)) return false;
  if (REFACTOR.test(first)) return true;
  const wish = opening.replace(/\b(?:must|should) (?:all |still )?pass\b/g, '');
  if (NEW_BEHAVIOUR.test(first.replace(KEEP_PASSING, '')) || NEW_BEHAVIOUR.test(wish)) return false;
  return SAME_BEHAVIOUR.test(first) || RESHAPES_CODE.test(first);
}

/** The job that a request's first sentence asks for. In doubt it is `fix`, which proves the most. */
export function jobOfRequest(request: string): JobKind {
  const opening = request.trim().slice(0, OPENING_CHARACTERS).toLowerCase();
  const [sentence = ''] = opening.replace(LEAD_IN, '').split(/[.!?]\s|\n/);
  const first = sentence.replaceAll(/\s+/g, ' ').trim();
  if (TESTS.test(first)) return ALSO_CHANGES.test(opening) ? 'fix' : 'tests';
  if (isRefactoring(first, opening)) return 'refactor';
  // A test's title may hold any word.
  const work = first.replace(QUOTED, (title) => (title.includes(' ') ? '"title"' : title));
  const isCondition = /\btests?\b.*\b(?:must|should) (?:all |still )?pass/.test(work);
  return !isCondition && MAKE_PASS.test(work.replace(KEEP_PASSING, '')) ? 'make-pass' : 'fix';
}

/** A gzip stream or a git bundle, by its first bytes. */
export function isRepositoryArchive(bytes: Uint8Array): boolean {
  const start = String.fromCharCode(...bytes.subarray(0, 16));
  return (bytes[0] === 0x1f && bytes[1] === 0x8b) || /^# v[23] git bundle\n/.test(start);
}
