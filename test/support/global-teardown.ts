export default async function globalTeardown() {
  await (globalThis as any).temporalEnvironment?.teardown();
}
