import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const folders: string[] = [];

afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** An empty folder that is removed after the file's tests. */
export function scratchFolder(): string {
  folders.push(mkdtempSync(join(tmpdir(), 'sparc-cli-')));
  return folders.at(-1)!;
}
