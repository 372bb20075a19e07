import { existsSync } from 'node:fs';
import { emptyProject, MANIFEST } from './project';

const { platform, arch } = process;
const DENO = `@deno/${platform}-${arch}${platform === 'linux' ? '-glibc' : ''}`;

test("without the local model's runtime a hosted model works, and a local one names the cure", async () => {
  const project = await emptyProject();
  try {
    const sandbox = `${DENO}@${MANIFEST.dependencies.deno}`;
    await project.run(['npm', 'install', '--omit=optional', await project.pack(), sandbox]);
    expect(existsSync(project.path('node_modules/node-llama-cpp'))).toBe(false);
    expect(await project.mainJob()).toMatchObject({ verdict: 'passed' });
    const local = { SPARC_MODEL: 'local:absent.gguf', SPARC_MODEL_URL: '' };
    await expect(project.sparc(['run', 'Write it'], local)).rejects.toThrow('node-llama-cpp');
  } finally {
    await project.remove();
  }
});
