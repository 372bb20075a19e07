import type { RepoSource, UploadedRepo } from '../repo-allow';

export interface RepoFile {
  /** Relative, with forward slashes. */
  path: string;
  kind: 'file' | 'executable' | 'symlink';
  size: number;
}

export interface FileContent {
  kind: RepoFile['kind'];
  /** For a link, its target. */
  bytes: Uint8Array;
}

/** What differs from a base, by path, as git holds it: bytes, modes and links. Null deletes. */
export type Change = ReadonlyMap<string, FileContent | null>;

export const NO_CHANGE: Change = new Map();

/** Whole new texts by path, as a model writes them: with LF line ends. Null deletes the file. */
export type TextEdits = Record<string, string | null>;

/** A tree of files, for reading. */
export interface Files {
  files: readonly RepoFile[];
  read(path: string): FileContent | undefined;
  /** Decoded, with LF line ends and no BOM. Undefined for a binary file, a link or no file. */
  readText(path: string): Promise<string | undefined>;
}

/** A snapshot, opened. Bad input to any of its methods throws a `PermanentError`. */
export interface Repo extends Files {
  /** SHA-256 of all paths, modes and bytes: the same on every machine, unlike the blob's hash. */
  digest: string;
  /** The files as a change leaves them. */
  with(change: Change): Files;
  /** The same as a base of its own, which is not stored. */
  extend(change: Change): Promise<Repo>;
  /** Edited files keep their encoding, line ends and mode. Edits that change nothing are left out. */
  changeOf(edits: TextEdits): Promise<Change>;
  /** Fills an empty folder with a git repository: the base is its commit, the change is uncommitted. */
  checkOut(folder: string, change: Change): Promise<void>;
  /** The change as git writes it, for `git apply`. */
  diff(change: Change): Promise<Uint8Array>;
  /** The change that git makes of a patch. */
  readPatch(patch: Uint8Array): Promise<Change>;
  /** The files that a change adds and that the repository's `.gitignore` files would hide. */
  ignoredIn(change: Change): Promise<string[]>;
}

export interface Workspace {
  base: Repo;
  change: Change;
}

/** A snapshot or a change is one blob, named by its hash. Bad input throws a `PermanentError`. */
export interface Snapshots {
  /** A git bundle or a tar.gz. */
  fromArchive(caller: string, archive: Uint8Array, signal?: AbortSignal): Promise<string>;
  /** What the option `repo` names. */
  fromUrl(caller: string, source: RepoSource | UploadedRepo, signal?: AbortSignal): Promise<string>;
  /** For a new project. */
  ofNothing(caller: string): Promise<string>;
  /** A new snapshot of the files as the change leaves them. */
  withChange(caller: string, snapshot: string, change: Change): Promise<string>;
  open(caller: string, snapshot: string): Promise<Repo>;
  /** Equal changes get equal hashes. What it shares with `earlier`, a change that the same task has stored, is not written again. */
  putChange(caller: string, change: Change, earlier?: string): Promise<string>;
  /** Stores any content again, with all its pieces, so that the present task keeps it. */
  storeAgain(caller: string, hash: string): Promise<void>;
  openChange(caller: string, hash: string): Promise<Change>;
}
