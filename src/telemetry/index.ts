export { createInstruments, type Instruments } from './instruments';
export { createScraper } from './metrics';
export { currentScope, withScope } from './scope';
export { watchModel } from './watched-model';
export { watchTasks } from './watched-tasks';
export { observeWorker } from './worker-observer';
