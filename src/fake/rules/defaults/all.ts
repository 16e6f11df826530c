import type { Defaults } from "./fill.ts";
import { OTHER_DEFAULTS } from "./others.ts";
import { POD_DEFAULTS } from "./pods.ts";
import { WORKLOAD_DEFAULTS } from "./workloads.ts";

/** The defaults that are objects, or depend on other fields. The generated table has the rest. */
export const DEFAULTS: Defaults = { ...POD_DEFAULTS, ...WORKLOAD_DEFAULTS, ...OTHER_DEFAULTS };
