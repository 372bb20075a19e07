import { pathToFileURL } from 'node:url';
import { emptyProject, ROOT } from './project';

// npm clones the last commit, so changes that are not committed are not tested here.
test('installed from a git URL, it builds itself and runs the main job', async () => {
  const project = await emptyProject();
  try {
    await project.run(['npm', 'install', '--allow-git=all', `git+${pathToFileURL(ROOT)}`]);
    expect(await project.mainJob()).toMatchObject({ verdict: 'passed' });
  } finally {
    await project.remove();
  }
});
