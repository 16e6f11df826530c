/**
 * Connects as kubectl does: from a kubeconfig, or with the service account of a pod.
 *
 * @module
 */

export { connect, type ConnectOptions } from "./connect.ts";
