import { PermanentError } from '../../src/domain/errors';
import type { KnownNames } from '../../src/domain/ports/project-runner';
import { attachedPath, isAttachedTest } from '../../src/domain/repo/caller-tests';
import { nameOf } from '../../src/domain/repo/paths';
import { isCallerTest } from '../../src/domain/sparc/artifacts';
import { decodeText, NOT_TEXT } from '../../src/domain/text-decoding';
import type { ReceivedMessage } from '../../src/domain/workflow-contract';
import type { TaskFiles } from './task-files';

export interface Attachment {
  name: string;
  text: { hash: string };
}

export interface Attachments {
  attachments: Attachment[];
  callerTests: Attachment[];
  notices: string[];
}

const MOST_TEST_FILES = 20;
const OTHER_TEST_NAME = /(?:^|[._-])(?:spec|tests?)\.(?:[cm]?[jt]sx?|py)$/i;

/**
 * Decodes a message's files, and sets the caller's tests apart from the rest. For a change to a
 * repository, a test may be in any of its languages, and keeps its path.
 */
export async function readAttachments(
  files: TaskFiles,
  message: Pick<ReceivedMessage, 'files' | 'data' | 'links'>,
  changesRepository: boolean,
  known: KnownNames,
): Promise<Attachments> {
  const found: Attachments = { attachments: [], callerTests: [], notices: [] };
  for (const file of message.files) {
    const path = attachedPath(file.name);
    const name = changesRepository ? path : nameOf(path);
    const isTest = isCallerTest(nameOf(path)) || (changesRepository && isAttachedTest(known, path));
    const text = decodeText(await files.readBytes(file.hash));
    if (text === undefined) {
      const cause = `${name} is ${NOT_TEXT}`;
      if (isTest) throw new PermanentError(`${cause}. Save it as UTF-8.`);
      found.notices.push(`${cause}, so it was not read.`);
      continue;
    }
    if (found.callerTests.some((other) => other.name === name)) {
      throw new PermanentError(`two test files are named ${name}. Rename one.`);
    }
    if (!isTest && OTHER_TEST_NAME.test(name)) {
      found.notices.push(`${name} was not run: name tests *.test.ts, *.test.js or test_*.py.`);
    }
    const group = isTest ? found.callerTests : found.attachments;
    group.push({ name, text: { hash: await files.put(text) } });
  }
  if (found.callerTests.length > MOST_TEST_FILES) {
    throw new PermanentError(`a task takes at most ${MOST_TEST_FILES} test files.`);
  }
  for (const data of message.data) {
    found.attachments.push({ name: 'data.json', text: { hash: await files.putJson(data) } });
  }
  if (message.links.length > 0) {
    found.notices.push('Files given by URL are not fetched. Send their bytes instead.');
  }
  return found;
}
