export { DEV_SERVER_FLAGS } from './dev-server';
export { startEmbeddedTemporal } from './embedded-temporal';
export type { EmbeddedTemporal, EmbeddedTemporalOptions } from './embedded-temporal';
export { ensureTemporalCli, findTemporalCli } from './find-cli';
export type { CliSearch, TemporalCli } from './find-cli';
export { CLI_VERSION, SERVER_VERSION } from './install-cli';
export { recordedServerVersion } from './server-files';
