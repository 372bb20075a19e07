import type { ArtifactHashes, TextRef } from '../../src/domain/content';
import { PermanentError } from '../../src/domain/errors';
import type { Brief } from '../../src/domain/ports/author';
import type { ModelProfile } from '../../src/domain/ports/model';
import { attachedPath, isAttachedTest } from '../../src/domain/repo/caller-tests';
import { codeFiles } from '../../src/domain/sparc/artifacts';
import { readConventions } from '../../src/domain/sparc/conventions';
import { findEarlierAnswers } from '../../src/domain/sparc/earlier-answers';
import {
  LANGUAGE_NAMES,
  LANGUAGES,
  languageOfFile,
  languageOfRequest,
  type Language,
} from '../../src/domain/language';
import type { SparcTaskOptions } from '../../src/domain/sparc/options';
import { sizeOf } from '../../src/domain/sparc/requirements';
import type { ReceivedMessage } from '../../src/domain/workflow-contract';
import { whileHeartbeating } from '../heartbeat';
import { archiveIn, findRepository, type Repository } from './repository-intake';
import { readAttachments, type Attachment, type Attachments } from './attachments';
import { findContextWork } from './context-work';
import type { SparcDependencies } from '../dependencies';
import { TaskFiles } from './task-files';
import type { OnMainQueue, Quick } from '../queues';

export interface Preparation extends Attachments {
  brief: Pick<
    Brief<TextRef>,
    'language' | 'size' | 'request' | 'earlierRequests' | 'earlierAnswers' | 'conventions'
  >;
  /** Which conventions were read, if the request named a namespace. */
  conventionsReport?: string;
  model: ModelProfile;
  /** The latest artifacts of the task's context. */
  inherited: ArtifactHashes;
  repository?: Repository;
}

export interface PreparationActivities {
  prepareTask(request: ReceivedMessage, options: SparcTaskOptions): OnMainQueue<Preparation>;
  readMessageFiles(message: ReceivedMessage, changesRepository?: boolean): Quick<Attachments>;
}

function chooseLanguage(
  chosen: Language | undefined,
  request: string,
  { callerTests, attachments }: Attachments,
  inherited: ArtifactHashes,
): Language {
  const canRun = (language: Language, { name }: Attachment): boolean =>
    (language === 'python') === (languageOfFile(name) === 'python');
  const hints = [
    languageOfRequest(request),
    ...[...callerTests, ...attachments].map(({ name }) => languageOfFile(name)),
    LANGUAGES.find((language) => Object.values(codeFiles(language)).some((f) => f in inherited)),
  ];
  const language =
    chosen ??
    hints.find((hint) => hint && callerTests.every((file) => canRun(hint, file))) ??
    'typescript';
  const foreign = callerTests.find((file) => !canRun(language, file));
  if (foreign) {
    throw new PermanentError(`${foreign.name} cannot test ${LANGUAGE_NAMES[language]} code.`);
  }
  return language;
}

function runsCode(options: SparcTaskOptions, { callerTests }: Attachments): boolean {
  const { deliverable, phases, tddEnabled } = options;
  if (!phases.includes('refinement')) return false;
  if (deliverable === 'code') return tddEnabled || callerTests.length > 0;
  return deliverable === 'tests';
}

export function createPreparationActivities(deps: SparcDependencies): PreparationActivities {
  const { store, author, sandbox } = deps;
  const { fileNames } = deps.projectRunner;

  /** Refuses before the first model call is paid for. */
  async function requireSandbox(language: Language): Promise<void> {
    const { ok, detail } = await sandbox.healthFor(language);
    if (!ok) throw new PermanentError(`${LANGUAGE_NAMES[language]} cannot run here: ${detail}`);
  }

  return {
    prepareTask: (message, options) =>
      whileHeartbeating(async (signal) => {
        const files = await TaskFiles.open(store);
        const { task } = files;
        const keep = async (text: string): Promise<TextRef> => ({ hash: await files.put(text) });
        const request = await files.read(message.textHash);
        const archive = await archiveIn(files, message);
        const others = message.files.filter((file) => file !== archive?.file);
        const callerTests = others.filter(({ name }) =>
          isAttachedTest(fileNames, attachedPath(name)),
        );
        const intake = { message, request, options, archive: archive?.bytes, callerTests };
        const repository = await findRepository(deps, files, intake, signal);
        const changesRepository = !!repository && options.deliverable === 'code';
        const attached = await readAttachments(
          files,
          { ...message, files: others },
          changesRepository,
          fileNames,
        );
        const earlier = await findContextWork(store.tasks, task, message.referenceTaskIds);
        const language = repository
          ? (LANGUAGES.find((known) => known === repository.language) ?? 'typescript')
          : chooseLanguage(options.language, request, attached, earlier.artifacts);
        if (!repository && runsCode(options, attached)) await requireSandbox(language);
        const { lines, report, isAsExpected } = await readConventions(store.memory, options.memory);
        if (report && !isAsExpected) attached.notices.push(report);
        const answers = await findEarlierAnswers(store, task, message.referenceTaskIds, task);
        const earlierAnswers = answers.map(async (it) => ({
          request: await keep(it.request),
          answer: await keep(it.answer),
        }));
        return {
          ...attached,
          conventionsReport: report,
          brief: {
            language,
            size: sizeOf([...earlier.requests, request].join('\n')),
            request: { hash: message.textHash },
            earlierRequests: await Promise.all(earlier.requests.map(keep)),
            earlierAnswers: await Promise.all(earlierAnswers),
            conventions: lines.length > 0 ? [await keep(lines.join('\n'))] : [],
          },
          model: await author.profile(signal),
          inherited: earlier.artifacts,
          repository,
        };
      }),

    readMessageFiles: async (message, changesRepository = false) =>
      readAttachments(await TaskFiles.open(store), message, changesRepository, fileNames),
  };
}
