// What this room lends to the others.
export { isOwnFinalizer, type KnownFinalizer, knownFinalizer } from "./finalizers.ts";
export {
  admissionWebhooks,
  backendOf,
  conversionWebhook,
  matchingWebhooks,
  type Webhook,
} from "./webhooks.ts";
export { crdInstances, namespaceContent } from "./contents.ts";
export { type Entry, indexBy, label } from "./entry.ts";
export { type Found, Survey } from "./survey.ts";
