// What this room lends to the others.
export { isOwnFinalizer, type KnownFinalizer, knownFinalizer } from "./finalizers.ts";
export {
  admissionWebhooks,
  backendOf,
  conversionWebhook,
  matchingWebhooks,
  type Webhook,
} from "./webhooks.ts";
