export interface RepoSettings {
  /** Where snapshots are unpacked. */
  cacheDir: string;
}
