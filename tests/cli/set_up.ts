import { createClient } from "../../mod.ts";
import { run } from "../../src/cli/run.ts";
import { createFakeCluster } from "../../src/fake/mod.ts";

/**
 * A fake cluster with no controllers, and a function that runs the command on it. `wrap` stands
 * between the two, and `more` replaces some of the command's surroundings.
 */
export function setUp(wrap = (fetch) => fetch, { files = {}, ...more } = {}) {
  const { server, fetch } = createFakeCluster({ controllers: false });
  const connections = [];
  async function kubefetch(...argv) {
    let [out, err] = ["", ""];
    const code = await run(argv, {
      out: (text) => out += text,
      err: (text) => err += text,
      readFile: (path) => Promise.resolve(files[path] && new TextEncoder().encode(files[path])),
      manifestFiles: (path) => [path],
      connect({ onWarning, wrapFetch, ...options }) {
        connections.push(Object.fromEntries(Object.entries(options).filter(([, value]) => value)));
        const { namespace, token } = options;
        const own = { namespace, token, onWarning, wrapFetch, retries: 0 };
        return Promise.resolve(createClient({ server, fetch: wrap(fetch), ...own }));
      },
      ...more,
    });
    return { code, out, err };
  }
  const line = (text) => kubefetch(...text.split(" "));
  return { kube: createClient({ server, fetch }), kubefetch, line, connections };
}
