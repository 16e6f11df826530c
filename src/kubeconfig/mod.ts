/**
 * Connects as kubectl does: from a kubeconfig, or with the service account of a pod.
 *
 * @module
 */

export { connect } from "./connect.ts";
export type { ConnectOptions, Impersonation } from "./options.ts";
