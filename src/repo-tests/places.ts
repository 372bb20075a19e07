/** Paths inside the jail. They are the same on every worker, so test names and messages are too. */
export const INSIDE = {
  repo: '/sparc/repo',
  reports: '/sparc/reports',
  runner: '/sparc/runner',
  tools: '/sparc/tools',
  /** What was installed, or is being installed. */
  packages: '/sparc/packages',
  home: '/tmp/home',
};
