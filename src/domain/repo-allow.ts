export interface RepoSource {
  url: string;
  ref?: string;
}

/** A git bundle or tar.gz that was sent with `sparc/repo/upload`: its pieces' hashes, in order. */
export interface UploadedRepo {
  pieces: string[];
}

const SCHEMES = ['https:', 'http:', 'git:', 'file:'];
const LONGEST_URL = 2048;
// A server may read an escaped slash or dot, or a `;`, as a way out of an allowed folder.
const PLAIN_PATH = /^(?:[\w./~+@=,:-]|%20|%[89a-f][\da-f])*$/i;
// What git-check-ref-format refuses, and the first characters of an option or a forced refspec.
const BAD_REF = /[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/[/.]|^[-+/.]|[/.]$|\.lock(?:\/|$)|^@$/u;

/** The one spelling of a URL that is both checked and fetched. Undefined if it is not a plain one. */
export function canonicalRepoUrl(text: string): string | undefined {
  const url = parse(text);
  if (!url || url.username || url.password || /[?#\\]/.test(text)) return undefined;
  const hasPlace = url.protocol === 'file:' ? url.host === '' : /^[\w.:[\]-]+$/.test(url.host);
  if (!hasPlace || !PLAIN_PATH.test(url.pathname)) return undefined;
  const segments = url.pathname.split('/').filter(Boolean);
  return `${url.protocol}//${url.host.toLowerCase()}/${segments.join('/')}`;
}

/** An entry of `SPARC_REPO_ALLOW` as a canonical URL. One with no scheme means HTTPS. */
export function allowedPrefix(entry: string): string | undefined {
  const url = entry.includes('://') ? entry : `https://${entry}`;
  return canonicalRepoUrl(url.replace(/\/\*$/, '/'));
}

/** Why this repository may not be fetched. It never repeats the URL, which may hold a secret. */
export function repoSourceProblem(
  source: RepoSource,
  allow: readonly string[],
): string | undefined {
  const instead = 'or send the repository as a git bundle or tar.gz';
  const parsed = parse(source.url);
  if (!parsed) {
    return `The repository's URL must begin with https://, http://, git:// or file://. Give such a URL, ${instead}.`;
  }
  if (parsed.username || parsed.password) {
    return `The repository's URL holds a user name or password, which would be kept in the task's history. Remove it, ${instead}.`;
  }
  const url = canonicalRepoUrl(source.url);
  if (!url) {
    return "The repository's URL must be a plain host and path, with no query, fragment or escaped punctuation.";
  }
  if (allow.length === 0) {
    return `This server fetches no repositories. Ask its operator to set SPARC_REPO_ALLOW, ${instead}.`;
  }
  if (!allow.some((entry) => covers(allowedPrefix(entry), url))) {
    return `The repository's URL is outside SPARC_REPO_ALLOW. Ask the server's operator to add it, ${instead}.`;
  }
  const ref = source.ref?.trim() ?? '';
  if (ref.length > 255 || BAD_REF.test(ref)) {
    return "The repository's ref must be the name of a branch or tag, or a full commit id.";
  }
  return undefined;
}

function parse(text: string): URL | undefined {
  const trimmed = text.trim();
  if (trimmed.length > LONGEST_URL || !/^[a-z]+:\/\/\P{Cc}+$/iu.test(trimmed)) return undefined;
  const url = URL.canParse(trimmed) ? new URL(trimmed) : undefined;
  return url && SCHEMES.includes(url.protocol) ? url : undefined;
}

function covers(prefix: string | undefined, url: string): boolean {
  if (prefix === undefined) return false;
  const withoutSuffix = (text: string): string => text.replace(/\.git$/, '');
  if (prefix.endsWith('/')) return url.startsWith(prefix);
  return url.startsWith(`${prefix}/`) || withoutSuffix(url) === withoutSuffix(prefix);
}
