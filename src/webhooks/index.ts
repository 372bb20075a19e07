export type { Resolver } from './address-guard';
export { createWebhookSender, type WebhookSenderOptions } from './sender';
