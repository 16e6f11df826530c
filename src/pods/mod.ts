/**
 * What is done to running pods: `logs`, `logsBySelector`, `exec`, `portForward`, `evict` and `drain`.
 *
 * @module
 */

export type { ContainerOptions } from "./container.ts";
export {
  drain,
  DrainError,
  type DrainOptions,
  type DrainProgress,
  type DrainResult,
} from "./drain.ts";
export type { DrainFilter } from "./drain_filter.ts";
export { evict, type EvictOptions, type EvictResult } from "./evict.ts";
export { exec, type ExecOptions, type ExecProcess } from "./exec.ts";
export type { ExecInput } from "./exec_input.ts";
export type { LogOptions } from "./log_options.ts";
export { logs } from "./logs.ts";
export {
  type LogLine,
  logsBySelector,
  type LogsBySelectorOptions,
  type LogSource,
} from "./logs_by_selector.ts";
export { type ForwardedPort, portForward, type PortForwardOptions } from "./port_forward.ts";
export type { PodOptions } from "./target.ts";
