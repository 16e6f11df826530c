// What plain_yaml.ts saves: the CPU time of a whole process that calls connect(), on a kubeconfig
// as kubectl writes it, and on the same after a "---", which sends it to the yaml package.
// Run it with `deno run -A scripts/bench/start.ts`. It sends no request.
import { fileURLToPath } from "node:url";
import { run } from "../control_plane/programs.ts";

const ROUNDS = 15;
const ROOT = new URL("../../", import.meta.url);

const KUBECONFIG = `apiVersion: v1
clusters:
- cluster:
    server: https://127.0.0.1:6443
  name: local
contexts:
- context:
    cluster: local
    user: admin
  name: local
current-context: local
kind: Config
users:
- name: admin
  user:
    token: example
`;

async function cpuMs(kubeconfigText: string): Promise<number> {
  const program = `
    import { connect } from "${new URL("src/kubeconfig/mod.ts", ROOT)}";
    await connect(${JSON.stringify({ kubeconfigText })});
    const { user, system } = process.cpuUsage();
    console.log(String((user + system) / 1000));`;
  return Number(await run(Deno.execPath(), ["eval", "--no-lock", program], fileURLToPath(ROOT)));
}

const median = (values: number[]): string =>
  values.toSorted((a, b) => a - b)[values.length >> 1].toFixed(0);

const [plain, full]: number[][] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  plain.push(await cpuMs(KUBECONFIG));
  full.push(await cpuMs(`---\n${KUBECONFIG}`));
}
console.log(`CPU of a start: ${median(plain)} ms with plain_yaml.ts, ${median(full)} ms without`);
