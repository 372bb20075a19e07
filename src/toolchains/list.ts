import type { KnownNames } from '../domain/ports/project-runner';
import { goToolchain } from './go';
import { javaToolchain } from './java';
import { nodeToolchain } from './node';
import { pythonToolchain } from './python';
import { rustToolchain } from './rust';
import type { Toolchain } from './toolchain';

/** Of two with equal claims on a project, the earlier gets it. */
export const TOOLCHAINS: Toolchain[] = [
  goToolchain,
  javaToolchain,
  rustToolchain,
  nodeToolchain,
  pythonToolchain,
];

export const FILE_NAMES: KnownNames = TOOLCHAINS.map(({ fileNames }) => fileNames);
