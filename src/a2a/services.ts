import type { Store } from '../domain/ports/store';
import type { MessageIntake } from './message-intake';
import type { Namespaces } from './namespaces';
import type { AgentSettings } from './settings';
import type { TaskControl } from './tasks/task-control';
import type { TaskReader } from './tasks/task-reader';
import type { TaskStarter } from './tasks/task-starter';
import type { TaskWatcher } from './tasks/task-watcher';
import type { TaskWebhooks } from './tasks/task-webhooks';

/** What methods are built from. They speak the domain's types, and know no dialect. */
export interface AgentServices {
  settings: AgentSettings;
  store: Store;
  intake: MessageIntake;
  reader: TaskReader;
  watcher: TaskWatcher;
  starter: TaskStarter;
  control: TaskControl;
  webhooks: TaskWebhooks;
  namespaces: Namespaces;
}
