// Usage: node delete.cjs import|require|mixed NAME
// Creates and deletes a ConfigMap through the installed package, and prints what came of it.
const [how, name] = process.argv.slice(2);
const esm = (entry) => import(`@kubefetch/client${entry}`);
const cjs = (entry) => require(`@kubefetch/client${entry}`);

async function main() {
  const load = how === "require" ? cjs : esm;
  const { createClient } = await load("");
  const { ConfigMap } = await load("/kinds");
  // With `mixed`, a client of one copy meets the errors and the entries of the other.
  const other = how === "import" ? esm : cjs;
  const { ApiError, KubeError, UsageError, isNotFound } = await other("");
  const { resolveResource } = await other("/discovery");

  const kube = createClient({ server: process.env.KUBE_SERVER, token: process.env.KUBE_TOKEN });
  const { metadata } = await kube.api(ConfigMap).create({ metadata: { name } });
  const { data, state, uid } = await kube.api(ConfigMap).delete(name);
  const error = await kube.api(ConfigMap).delete(name).catch((error) => error);
  console.log(JSON.stringify({
    deleted: [data.kind, state, uid === metadata.uid],
    error: [error instanceof ApiError, error instanceof KubeError, error instanceof UsageError],
    isNotFound: isNotFound(error),
    resolved: (await resolveResource(kube, "cm")).kind,
    twoCopies: error.constructor !== ApiError,
  }));
}

main();
