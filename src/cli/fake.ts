import type { Serving } from "./arguments.ts";
import type { Surroundings } from "./surroundings.ts";
import { readManifests } from "./targets.ts";

/** Starts a fake cluster, which keeps the process alive, and prints its kubeconfig. */
export async function fakeCommand({ files, port }: Serving, around: Surroundings): Promise<void> {
  const objects = files ? await readManifests(files, around) : [];
  // Loaded here, so that the other commands start without its tables.
  const { createFakeCluster, serveFake } = await import("../fake/mod.ts");
  const fake = createFakeCluster({ objects, validate: true, workloads: true });
  const fetch: typeof fake.fetch = (input, init) => {
    // Nobody can read this log, and it would hold on to the body of each request.
    fake.requests.length = 0;
    return fake.fetch(input, init);
  };
  const { server, kubeconfigText } = await serveFake({ ...fake, fetch }, { port });
  around.out(kubeconfigText);
  around.err(`A fake cluster is listening on ${server}. Stop it with Ctrl-C.\n`);
}
