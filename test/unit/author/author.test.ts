import type { Assignment, Brief } from '../../../src/domain/ports/author';
import type { ModelRequest } from '../../../src/domain/ports/model';
import { createAuthor } from '../../../src/model/author';
import { CHUNK_CODE, CHUNK_REQUEST, CHUNK_TESTS } from '../../support/scripted-model';

const BRIEF: Brief = {
  language: 'typescript',
  size: 'small',
  request: CHUNK_REQUEST,
  earlierRequests: [],
  attachments: [],
  callerTests: [],
  conventions: [],
  guidance: [],
};
const tests = [CHUNK_TESTS];
const CODE_STEPS: Assignment[] = [
  { step: 'green', draw: 0, tests },
  { step: 'repair', draw: 0, tests, code: CHUNK_CODE, failures: 'Expected 1 but got 2.' },
  { step: 'refactor', tests, code: CHUNK_CODE },
];

describe.each([
  ['writes its whole reply', false],
  ['has its reply started for it', true],
])('for a model that %s', (_, takesPrefix) => {
  async function write(assignment: Assignment, brief: Partial<Brief> = {}, cutOff = false) {
    let request!: ModelRequest;
    const author = createAuthor({
      prepare: async () => ({ name: 'm', contextTokens: 4096, takesPrefix, concurrency: 1 }),
      async generate(asked: ModelRequest) {
        request = asked;
        return { text: CHUNK_CODE, cutOff, inputTokens: 1, outputTokens: 1, durationMs: 1 };
      },
    } as any);
    const draft = await author.write('task', { ...BRIEF, ...brief }, assignment, {});
    return { draft, request, seen: request.prompt + (request.prefix ?? '') };
  }

  it('the tests are written without the earlier code', async () => {
    const { seen } = await write({ step: 'red', draw: 0 }, { earlierCode: CHUNK_CODE });
    expect(seen).not.toContain('groups.push');
  });

  it.each(CODE_STEPS)('$step drops no guidance, and uses no cut-off code', async (assignment) => {
    const { seen, draft } = await write(assignment, { guidance: ['Use no loops.'] }, true);
    expect(seen).toContain('Use no loops.');
    expect(draft.problem).toMatch(/cut off/);
  });

  it('a later candidate is not the first one again', async () => {
    const { request } = await write({ step: 'green', draw: 2, tests });
    expect(request.temperature).toBeGreaterThan(0);
  });

  it('a huge attachment leaves room for the reply, and the cut is reported', async () => {
    const attachments = [{ name: 'big.txt', text: 'word '.repeat(100_000) }];
    const { seen, request, draft } = await write({ step: 'pseudocode' }, { attachments });
    expect(seen.length / 3 + request.maxTokens).toBeLessThan(4096);
    expect(draft.notices.join()).toContain('big.txt');
  });
});
