import type { Client } from "../../mod.ts";
import type { ControlPlane } from "../control_plane/mod.ts";
import type { Projects } from "./contenders.ts";
import type { Results } from "./results.ts";

/** What each part of the benchmark works with. */
export interface Bench {
  plane: ControlPlane;
  kube: Client;
  projects: Projects;
  node: string;
  results: Results;
  repeats: number;
  /** Multiplies the number of objects, for a quick run. */
  scale: number;
}
