export { batchTask } from './batch/batch-task';
export { sparcCheck } from './check/check-task';
export { sparcTask } from './sparc-task';
export { deliverWebhook } from './webhook-delivery';
export { unknownWorkflow as default } from './unknown-workflow';
