import { clusterSuite } from "../../support/cluster.ts";
import { CASES } from "./cases.ts";

clusterSuite("the client", { controllers: false }, CASES);
