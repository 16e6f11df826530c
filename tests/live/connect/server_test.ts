// connect() against a real API server, which says who it takes the caller for.
import { assert, assertEquals } from "@std/assert";
import net from "node:net";
import { issueCertificate } from "../../../scripts/control_plane/certificates.ts";
import { kubectlPath } from "../../../scripts/control_plane/programs.ts";
import { configOf, withLab } from "../../kubeconfig/lab.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { allRuntimes, runCommand } from "../../support/program.ts";

let runtimes;

async function onEachRuntime(plane, use) {
  runtimes ??= await allRuntimes(plane.dir);
  for (const runtime of runtimes) await withLab(runtime, use);
}

async function whoAmI({ connect }, contexts) {
  const users = [];
  for (const context of contexts) {
    const body = JSON.stringify({
      apiVersion: "authentication.k8s.io/v1",
      kind: "SelfSubjectReview",
    });
    const kube = await connect({ context });
    const response = await kube.request("/apis/authentication.k8s.io/v1/selfsubjectreviews", {
      method: "POST",
      body,
    });
    users.push((await response.json()).status.userInfo);
  }
  return users;
}

clusterSuite("connect() on a real server", { real: true }, {
  async "the server takes each kind of user for the one that kubectl is"({ plane }) {
    const certified = async (keyType) => {
      const { certFile, keyFile } = await issueCertificate(plane.dir, keyType, {
        subject: `/CN=${keyType}/O=team`,
        keyType,
      });
      return { "client-certificate": certFile, "client-key": keyFile };
    };
    const apiVersion = "client.authentication.k8s.io/v1beta1";
    const credential = {
      apiVersion,
      kind: "ExecCredential",
      status: { token: plane.limitedToken },
    };
    const users = {
      admin: { token: plane.token },
      ec: await certified("ec"),
      rsa: await certified("rsa"),
      limited: { exec: { apiVersion, command: "echo", args: [JSON.stringify(credential)] } },
      "zoë": {
        token: plane.token,
        as: "zoë",
        "as-uid": "7",
        "as-groups": ["a,b", "c"],
        "as-user-extra": { "example.com/scope": ["x", "y"] },
      },
    };
    const names = Object.keys(users);
    const config = {
      clusters: [{
        name: "local",
        cluster: {
          server: plane.server,
          "certificate-authority": plane.caFile,
          "tls-server-name": "kubernetes.default.svc",
        },
      }],
      users: names.map((name) => ({ name, user: users[name] })),
      contexts: names.map((name) => ({ name, context: { cluster: "local", user: name } })),
    };
    const judged = await withLab(undefined, async ({ dir, write }) => {
      write(".kube/config", config);
      const ask = async (name) =>
        await runCommand([await kubectlPath(), "auth", "whoami", "-o=json", `--context=${name}`], {
          dir,
        });
      return (await Promise.all(names.map(ask))).map(({ stdout }) =>
        JSON.parse(stdout).status.userInfo
      );
    });
    assertEquals(judged.map(({ username }) => username), names);
    await onEachRuntime(plane, async (lab) => {
      lab.write(".kube/config", config);
      assertEquals(await lab.run(whoAmI, { arg: names }), judged, lab.runtime.name);
    });
  },

  async "500 deletes with options take one connection, and a large list comes gzipped"(
    { plane, ns },
  ) {
    await onEachRuntime(plane, async (lab) => {
      let received = 0;
      const relay = await lab.listen(net.createServer({ noDelay: true }, (client) => {
        const upstream = net.connect({
          host: "127.0.0.1",
          port: new URL(plane.server).port,
          noDelay: true,
        });
        client.pipe(upstream.on("error", () => {}).on("data", ({ length }) => received += length))
          .pipe(client);
        client.on("close", () => upstream.destroy());
      }));
      const cluster = {
        server: `https://127.0.0.1:${relay.port}`,
        "certificate-authority": plane.caFile,
      };
      lab.write(
        ".kube/config",
        configOf({ cluster, user: { token: plane.token }, context: { namespace: ns } }),
      );
      await lab.run(async ({ assertEquals, connect, ConfigMap }) => {
        const api = (await connect()).api(ConfigMap);
        await api.create({ metadata: { name: "big" }, data: { text: "a".repeat(900_000) } });
        assertEquals((await api.list()).items[0].data.text.length, 900_000);
        await api.delete("big");
        for (let i = 0; i < 500; i++) {
          const object = await api.create({ metadata: { name: "small" } });
          assertEquals(
            (await api.delete(object, { propagationPolicy: "Background" })).state,
            "gone",
          );
        }
      });
      assertEquals(relay.connections.length, 1, lab.runtime.name);
      assert(received < 1_500_000, `${received} bytes came`);
    });
  },
});
