import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { GitRepository } from '../../bench/repo/git-repository';
import { cliFolder } from '../e2e/cli-process';
import { load, releases } from './releases';

const deliveries = releases().flatMap((release) =>
  Object.entries<any>(JSON.parse(load(release, 'deliveries.json').toString())).map(
    ([name, delivery]) => ({ release, name, ...delivery }),
  ),
);

const VERDICTS: Record<string, string> = {
  disputed: 'passed-with-disputes',
  witnessed: 'passed-with-disputes',
};

test.each(deliveries)(
  'a $name delivery of $release still verifies, and not once its code is altered',
  async ({ name, files, base }) => {
    const cli = cliFolder();
    const repository = base && new GitRepository(base);
    try {
      mkdirSync(cli.path('out'));
      for (const file of Object.keys(files)) writeFileSync(cli.path('out', file), files[file]);
      const verify = () =>
        cli.run(['verify', 'out', ...(base ? ['--repo', repository.folder] : [])]);
      expect(await verify()).toMatchObject({
        code: 0,
        stdout: expect.stringContaining(`Verified: the verdict "${VERDICTS[name] ?? 'passed'}"`),
      });

      const code = base ? 'changes.patch' : JSON.parse(files['evidence.json']).code.file;
      appendFileSync(cli.path('out', code), 'throw 1;\n');
      expect((await verify()).code).not.toBe(0);
    } finally {
      repository?.remove();
      await cli.remove();
    }
  },
  120_000,
);
