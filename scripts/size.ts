// Bundles a program that makes a client and deletes a ConfigMap, and fails if it is over budget.
import { BUDGET_BYTES, bundleSize, ONE_DELETE } from "./bundle.ts";

const bytes = await bundleSize(ONE_DELETE);
console.log(`One delete: ${bytes} bytes, minified and gzipped (budget ${BUDGET_BYTES})`);
if (bytes > BUDGET_BYTES) Deno.exit(1);
