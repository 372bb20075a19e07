export interface RepoTestSettings {
  /** Where installed dependencies are kept. */
  cacheDir: string;
  searchPath?: string;
}
