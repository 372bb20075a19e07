import { rmSync } from 'node:fs';

export default async function globalTeardown() {
  await (globalThis as any).temporalEnvironment?.teardown();
  rmSync(process.env.SPARC_TEST_RUNS!, { recursive: true, force: true });
}
