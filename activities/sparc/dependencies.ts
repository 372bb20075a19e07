import type { Author } from '../../src/domain/ports/author';
import type { Logger } from '../../src/domain/ports/logger';
import type { Sandbox } from '../../src/domain/ports/sandbox';
import type { Store } from '../../src/domain/ports/store';

export interface SparcDependencies {
  store: Store;
  author: Author;
  sandbox: Sandbox;
  logger: Logger;
}
