import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { bundleWorkflows } from './workflow-bundle';

// Runs from dist/src/temporal, as the last step of the build.
const target = join(__dirname, '../../workflow-bundle.js');

async function build(): Promise<void> {
  const draft = `${target}.${process.pid}`;
  await writeFile(draft, await bundleWorkflows());
  await rename(draft, target);
}

build().catch((error: unknown) => {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
});
