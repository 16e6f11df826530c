// Deletes a ConfigMap through `connect()`, which alone knows of the server's private authority.
async function main() {
  const states = [];
  for (const load of [(specifier) => import(specifier), require]) {
    const { connect } = await load("@kubefetch/client/kubeconfig");
    const { ConfigMap } = await load("@kubefetch/client/kinds");
    const configMaps = (await connect()).api(ConfigMap);
    const created = await configMaps.create({ metadata: { generateName: "connect-" } });
    states.push((await configMaps.delete(created)).state);
  }
  console.log(JSON.stringify(states));
}

main();
