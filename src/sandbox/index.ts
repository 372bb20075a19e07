export { createSandbox } from './create-sandbox';
export { DEFAULTS, type SandboxSettings } from './settings';
