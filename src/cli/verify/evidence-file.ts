import { z } from 'zod';
import { FINDING_KINDS, type FindingKind } from '../../domain/judge/findings';
import { isRepoEvidence, type RepoEvidence } from '../../domain/repo/evidence';
import { REPO_JOBS } from '../../domain/repo/job';
import { SUITE_KINDS, VERDICTS } from '../../domain/judge/evidence';
import { LANGUAGES } from '../../domain/language';
import { decodeText, NOT_TEXT } from '../../domain/text-decoding';
import { messageOf, UsageError } from '../failures';
import { readDelivered } from './delivered-files';

const hash = z.string().regex(/^[0-9a-f]{64}$/, 'expected a SHA-256');
const hashedFile = z.object({ file: z.string(), sha256: hash });
const kind = z.enum(SUITE_KINDS);

const EVIDENCE = z.object({
  formatVersion: z.literal(1, 'this version of sparc reads only format 1'),
  language: z.enum(LANGUAGES),
  verdict: z.enum(VERDICTS),
  basis: z.enum([...SUITE_KINDS, 'none']),
  code: hashedFile.optional(),
  suites: z.array(
    z.object({
      suite: kind,
      file: z.string(),
      testsSha256: hash,
      counted: z.array(z.string()),
      met: z.boolean(),
    }),
  ),
  runs: z.array(
    z.object({
      step: z.string(),
      suite: kind,
      file: z.string(),
      stub: z.string().optional(),
      testsSha256: hash,
      codeSha256: hash,
      outcome: z.string(),
      passed: z.number(),
      failed: z.number(),
    }),
  ),
  disputed: z.array(
    z.object({ test: z.string(), reason: z.string(), witnesses: z.array(hashedFile).optional() }),
  ),
  notVerified: z.array(z.string()),
  judgedFor: z.array(z.string()).optional(),
  changedTests: z
    .array(z.looseObject({ test: z.string(), path: z.string().optional() }))
    .optional(),
});

const names = z.array(z.string());

/** The fields that a replay reads. The rest pass as they are. */
const REPO_EVIDENCE = EVIDENCE.pick({
  formatVersion: true,
  basis: true,
  notVerified: true,
  judgedFor: true,
  changedTests: true,
})
  .extend({
    verdict: z.enum([...VERDICTS, 'unproven']),
    job: z.enum(REPO_JOBS),
    repository: z.looseObject({
      digest: hash,
      commit: z
        .string()
        .regex(/^[0-9a-f]{40,64}$/, 'expected a commit id')
        .optional(),
    }),
    newProject: z.boolean().optional(),
    independent: z.looseObject({ patch: hashedFile.optional() }).optional(),
    plan: z
      .looseObject({
        command: z.string(),
        directory: z.string().optional(),
        testReport: z.string().optional(),
        checks: z.array(z.object({ name: z.string(), command: z.string() })).optional(),
      })
      .optional(),
    patch: z.looseObject({ file: z.string(), sha256: hash }).optional(),
    tests: z.array(z.looseObject({ path: z.string(), sha256: hash })),
    counted: names,
    targets: z
      .looseObject({
        tests: names,
        files: names,
        checks: names.optional(),
        scope: names.optional(),
      })
      .optional(),
    existingTests: z.enum(['keep', 'update']).optional(),
    callerTests: names.optional(),
  })
  .loose();

/** What `evidence.json` says, none of it believed yet. */
export type Claims = z.infer<typeof EVIDENCE>;

const ALWAYS_JUDGED: FindingKind[] = ['broke-test', 'still-red', 'changed-test', 'runner-aware'];

/** A kind of finding that came after a delivery does not fail it. */
export function findingKindsOf({ judgedFor = [] }: { judgedFor?: string[] }): FindingKind[] {
  return FINDING_KINDS.filter((kind) => ALWAYS_JUDGED.includes(kind) || judgedFor.includes(kind));
}

export function readClaims(folder: string): Claims {
  return checked(EVIDENCE, readJson(folder));
}

/** Undefined for the delivery of a task that had no repository. */
export function readRepoClaims(folder: string): RepoEvidence | undefined {
  const json = readJson(folder);
  if (!isRepoEvidence(json)) return undefined;
  checked(REPO_EVIDENCE, json);
  return json;
}

function readJson(folder: string): unknown {
  const bytes = readDelivered(folder, 'evidence.json');
  if ('problem' in bytes) {
    throw new UsageError(
      `evidence.json ${bytes.problem} in "${folder}". Give the --out folder of a task that ran code.`,
    );
  }
  const text = decodeText(bytes);
  if (text === undefined) throw new Error(`evidence.json is ${NOT_TEXT}.`);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`evidence.json is not JSON: ${messageOf(error)}`);
  }
}

function checked<Shape>(schema: z.ZodType<Shape>, json: unknown): Shape {
  const { success, data, error } = schema.safeParse(json);
  if (success) return data;
  const [issue] = error.issues;
  throw new Error(`evidence.json is damaged at "${issue?.path.join('.')}": ${issue?.message}.`);
}
