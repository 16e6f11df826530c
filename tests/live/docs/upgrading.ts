import { withKubelet } from "../manifests/helpers.ts";

/** The examples wait for a Deployment, whose pods need a status. */
export function setUp({ kube }) {
  const { promise, resolve } = Promise.withResolvers();
  const running = withKubelet(kube, "default", () => promise);
  return () => {
    resolve();
    return running;
  };
}
