/**
 * What is done to running pods: `logs`, `exec`, `portForward`, `evict` and `drain`.
 *
 * @module
 */

export {
  drain,
  DrainError,
  type DrainOptions,
  type DrainProgress,
  type DrainResult,
} from "./drain.ts";
export { evict, type EvictOptions, type EvictResult } from "./evict.ts";
export { exec, type ExecOptions, type ExecProcess } from "./exec.ts";
export { type LogOptions, logs } from "./logs.ts";
export { type ForwardedPort, portForward, type PortForwardOptions } from "./port_forward.ts";
export type { ContainerOptions, PodOptions } from "./target.ts";
