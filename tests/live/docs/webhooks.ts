import { join } from "node:path";
import { AUTHORITY, LOOPBACK } from "../../support/pki.ts";

export { controlPlane, packages } from "./running-operators.ts";

export async function setUp({ dir }) {
  const files = { "ca.crt": AUTHORITY.cert, "tls.crt": LOOPBACK.cert, "tls.key": LOOPBACK.key };
  for (const [name, text] of Object.entries(files)) await Deno.writeTextFile(join(dir, name), text);
}
