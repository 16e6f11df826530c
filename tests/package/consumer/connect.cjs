// Deletes a ConfigMap through `connect()`, which alone knows of the server's private authority.
const { readFileSync } = require("node:fs");
const { dirname, join } = require("node:path");

// Anchors need the full YAML reader, which is loaded on first use.
function asYaml(file) {
  const { clusters: [{ cluster }], users: [{ user }] } = JSON.parse(readFileSync(file, "utf8"));
  return `
current-context: &name a
contexts: [{ name: *name, context: { cluster: *name, user: *name } }]
users: [{ name: *name, user: { token: ${user.token} } }]
clusters:
- name: *name
  cluster:
    server: ${cluster.server}
    certificate-authority: ${join(dirname(file), cluster["certificate-authority"])}
`;
}

async function main() {
  const states = [];
  for (const load of [(specifier) => import(specifier), require]) {
    const { connect } = await load("@kubefetch/client/kubeconfig");
    const { ConfigMap } = await load("@kubefetch/client/kinds");
    const [fromFile, fromText] = [{}, { kubeconfigText: asYaml(process.env.KUBECONFIG) }];
    const draft = { metadata: { generateName: "connect-" } };
    const created = await (await connect(fromFile)).api(ConfigMap).create(draft);
    states.push((await (await connect(fromText)).api(ConfigMap).delete(created)).state);
  }
  console.log(JSON.stringify(states));
}

main();
