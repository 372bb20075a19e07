import type { ArtifactHashes, TextRef } from '../../src/domain/content';
import type { Brief } from '../../src/domain/ports/author';
import { EVIDENCE_FILE } from '../../src/domain/sparc/artifacts';
import type { Evidence } from '../../src/domain/judge/evidence';
import { composeReadme } from '../../src/domain/sparc/readme';
import {
  groupRequirements,
  mergeSpecification,
  requirementsIn,
  sentencesOf,
  type RequirementGroup,
} from '../../src/domain/sparc/requirements';
import type { SparcDependencies } from '../dependencies';
import { TaskFiles } from '../task/task-files';
import type { Quick } from '../queues';

type Request<Text> = Pick<Brief<Text>, 'language' | 'size' | 'request'>;

export interface DocumentActivities {
  splitRequirements(brief: Request<TextRef>, draft: TextRef): Quick<RequirementGroup<TextRef>[]>;
  mergeRequirements(
    brief: Request<TextRef>,
    draft: TextRef,
    analyses: { label: string; text: TextRef }[],
  ): Quick<string>;
  composeReadme(usage: TextRef, hashes: ArtifactHashes): Quick<string>;
}

export function createDocumentActivities({ store, author }: SparcDependencies): DocumentActivities {
  return {
    async splitRequirements(brief, draft) {
      const files = await TaskFiles.open(store);
      const listed = requirementsIn(await files.resolve(draft));
      const all = listed.length > 0 ? listed : sentencesOf(await files.resolve(brief.request));
      return Promise.all(
        groupRequirements(all, brief.size).map(async ({ label, requirements }) => ({
          label,
          requirements: { hash: await files.put(requirements) },
        })),
      );
    },

    async mergeRequirements({ language, request: requestRef }, draft, analyses) {
      const files = await TaskFiles.open(store);
      const request = await files.resolve<string>(requestRef);
      const examples = author.reader.examples({ language, request });
      return files.put(
        mergeSpecification(
          await files.resolve(draft),
          request,
          await files.resolve(analyses),
          examples,
        ),
      );
    },

    async composeReadme(usage, hashes) {
      const files = await TaskFiles.open(store);
      const evidenceHash = hashes[EVIDENCE_FILE];
      const evidence = evidenceHash ? await files.readJson<Evidence>(evidenceHash) : undefined;
      const outlines = evidence?.suites.map(async ({ testsSha256 }) =>
        author.reader.outlineTests(evidence.language, await files.read(testsSha256)),
      );
      return files.put(
        composeReadme({
          usage: await files.resolve(usage),
          requirements: requirementsIn((await files.readIfAny(hashes['specification.md'])) ?? ''),
          tests: (await Promise.all(outlines ?? [])).flat(),
          evidence,
        }),
      );
    },
  };
}
