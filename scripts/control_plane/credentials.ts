import { join } from "node:path";
import { issueCertificate, makeAuthority, makeKey } from "./certificates.ts";

/** Writes a control plane's certificates, keys, tokens and kubeconfig into `dir`. */
export async function writeCredentials(
  dir: string,
  server: string,
  token: string,
  limitedToken: string,
): Promise<void> {
  await makeAuthority(dir);
  await issueCertificate(dir, "server", {
    subject: "/CN=kube-apiserver",
    altNames: "IP:127.0.0.1,IP:::1,DNS:localhost,DNS:kubernetes.default.svc",
  });
  await makeKey(dir, "accounts", "ec");
  await Deno.writeTextFile(
    join(dir, "tokens.csv"),
    `${token},admin,admin,system:masters\n${limitedToken},limited,limited,testers\n`,
  );
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "local",
    clusters: [{ name: "local", cluster: { server, "certificate-authority": "ca.crt" } }],
    users: [{ name: "admin", user: { token } }],
    contexts: [{ name: "local", context: { cluster: "local", user: "admin" } }],
  };
  await Deno.writeTextFile(join(dir, "kubeconfig"), JSON.stringify(kubeconfig, null, 2));
}
