import type { Repo } from '../ports/repo';
import { isGenerated } from './paths';

const LARGEST_BYTES = 1024 * 1024;
const SECRET =
  /(?:^|\/)(?:\.env(?!\.(?:example|sample))[^/]*|\.npmrc|\.netrc|\.pypirc|id_[a-z\d]+)$|\.(?:pem|key|p12)$/;

/** Named like a file of credentials, so never put before a model. */
export const mayHoldSecrets = (path: string): boolean => SECRET.test(path);

/** Each text file that people wrote. */
export async function* textFilesOf(
  repo: Pick<Repo, 'files' | 'readText'>,
): AsyncGenerator<{ path: string; text: string }> {
  for (const { path, size } of repo.files) {
    if (size > LARGEST_BYTES || isGenerated(path) || mayHoldSecrets(path)) continue;
    const text = await repo.readText(path);
    if (text !== undefined) yield { path, text };
  }
}
