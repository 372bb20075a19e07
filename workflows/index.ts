export { deliverWebhook } from './webhook-delivery';
