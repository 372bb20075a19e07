import { spawnSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { abandonedIn, ownPrefix } from '../../src/scratch';
import { folderOf } from '../repo/snapshot-kit';

const onLinux = process.platform === 'linux' ? test : test.skip;

onLinux(
  "a dead process's folder is abandoned at once, and another container's is not",
  async () => {
    const parent = folderOf();
    const own = ownPrefix('run-');
    const dead = own.replace(/\d+-$/, `${spawnSync('true').pid}-`);
    const elsewhere = dead.replace(/[\da-f]{12}/, '0'.repeat(12));
    const [ofTheDead] = [dead, own, elsewhere].map((name) => mkdtempSync(join(parent, name)));
    expect(await abandonedIn(parent, 3_600_000)).toEqual([ofTheDead]);
  },
);
