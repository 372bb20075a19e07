import type { Store } from '../domain/ports/store';
import type { TaskState } from '../domain/task';
import type { Metrics } from './metrics';

type Counts = Record<TaskState, number> | undefined;

/** Well below Prometheus's 10 s, so that a database that hangs does not hide the other series. */
const COUNT_TIMEOUT_MS = 3000;

/** Gives the text of `/metrics`. Scrapes that come together share one count of the tasks. */
export function createScraper(store: Store, metrics: Metrics): () => Promise<string> {
  let counting: Promise<Counts> | undefined;
  return async () => {
    counting ??= store
      .countTasks()
      .catch(() => undefined)
      .finally(() => (counting = undefined));
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<undefined>((resolve) => {
      timer = setTimeout(resolve, COUNT_TIMEOUT_MS, undefined);
    });
    const counts = await Promise.race([counting, late]);
    clearTimeout(timer);
    return metrics.render(counts);
  };
}
