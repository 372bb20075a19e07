export const REPO_JOBS = ['fix', 'make-pass', 'refactor', 'tests'] as const;

/** `fix` is also a feature: any change that new tests can tell from the base. */
export type RepoJob = (typeof REPO_JOBS)[number];

const OPENING_CHARACTERS = 400;
const LEAD_IN = /^(?:[\s"'*>#-]|please\b|can you\b|could you\b|now\b|just\b|only\b|,){0,12}/;
const TEST = '(?:tests?|specs?|suite|ci|test_\\w+|test[a-z]\\w+)';

const MAKE_PASS = new RegExp(
  `\\b(?:make|get|turn)\\b.{0,120}?\\b${TEST}\\b.{0,160}?\\b(?:pass(?:ing)?|green)\\b|` +
    `^fix (?:(?:the|this|these|that|my|our|all|a) ){0,2}(?:(?:failing|broken|red) (?:\\S+ )?${TEST}|${TEST} fail)`,
);
const KEEP_PASSING = /\b(?:make (?:sure|certain)|still pass)\b.*/;
const REFACTOR =
  /^(?:refactor|restructure|reorgani[sz]e|simplify|tidy|clean up|deduplicate|inline)\b|\b(?:without changing|with no change (?:in|to)|preserving) (?:its |the |any )?behaviou?r\b/;
const TESTS =
  /^(?:write|add|create|generate) (?:(?:a|an|some|more|the|missing|new|unit|regression|integration|failing|pytest|jest|vitest|go) ){0,3}(?:tests?|specs?)(?: cases?| coverage| suite)?(?: (?:for|to|of|that|which|covering|only|in|around)\b|[:.]|$)|^(?:improve|increase|raise) (?:the )?(?:test )?coverage\b/;
const ALSO_CHANGES = /\b(?:and|then|also),? (?:then )?(?:fix|implement|make (?:it|them) pass)\b/;

/** The job that a request's first sentence asks for. In doubt it is `fix`, which proves the most. */
export function jobOfRequest(request: string): RepoJob {
  const opening = request.trim().slice(0, OPENING_CHARACTERS).toLowerCase();
  const [sentence = ''] = opening.replace(LEAD_IN, '').split(/[.!?]\s|\n/);
  const first = sentence.replaceAll(/\s+/g, ' ').trim();
  if (TESTS.test(first)) return ALSO_CHANGES.test(opening) ? 'fix' : 'tests';
  if (REFACTOR.test(first)) return ALSO_CHANGES.test(opening) ? 'fix' : 'refactor';
  return MAKE_PASS.test(first.replace(KEEP_PASSING, '')) ? 'make-pass' : 'fix';
}

/** A gzip stream or a git bundle, by its first bytes. */
export function isRepositoryArchive(bytes: Uint8Array): boolean {
  const start = String.fromCharCode(...bytes.subarray(0, 16));
  return (bytes[0] === 0x1f && bytes[1] === 0x8b) || /^# v[23] git bundle\n/.test(start);
}
