// Must not compile: types_test.ts reads the error.
import type { Api } from "../../mod.ts";
import type { Deployment } from "../../src/kinds/mod.ts";

declare const apps: Api<Deployment>;
apps.apply({ metadata: { name: "a" }, spec: { replica: 1 } }, { fieldManager: "a" });
