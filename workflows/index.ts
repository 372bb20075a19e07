export { sparcTask } from './sparc/sparc-task';
export { deliverWebhook } from './webhook-delivery';
