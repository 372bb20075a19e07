import type { ModuleWriter } from '../src/domain/ports/author';
import type { Logger } from '../src/domain/ports/logger';
import type { Model } from '../src/domain/ports/model';
import type { ProjectRunner } from '../src/domain/ports/project-runner';
import type { Snapshots } from '../src/domain/ports/repo';
import type { RepoWriter } from '../src/domain/ports/repo-author';
import type { Sandbox } from '../src/domain/ports/sandbox';
import type { Secrets } from '../src/domain/ports/secrets';
import type { Store } from '../src/domain/ports/store';
import type { Tools } from '../src/domain/ports/tools';

export interface SparcDependencies {
  store: Store;
  model: Pick<Model, 'generate' | 'converse' | 'probeTools'>;
  author: ModuleWriter;
  tools: Tools;
  sandbox: Sandbox;
  snapshots: Snapshots;
  repoAuthor: RepoWriter;
  projectRunner: ProjectRunner;
  secrets: Secrets;
  logger: Logger;
}
