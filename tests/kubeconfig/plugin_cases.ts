import { assert, assertEquals, assertMatch } from "@std/assert";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { certificate } from "../support/pki.ts";
import { assertFails, assertSeen } from "./judged.ts";
import { AUTHORITY } from "./lab.ts";

const V1 = "client.authentication.k8s.io/v1";
const credential = (status, apiVersion = V1) =>
  JSON.stringify({ kind: "ExecCredential", apiVersion, status });

/** A user whose plugin is this shell script. `$RUN` counts its runs from 1, in the file `runs`. */
function pluginUser(lab, script, more) {
  const head = '#!/bin/sh\ncd "$HOME"; echo $$ >> runs; RUN=$(($(wc -l < runs)))\n';
  lab.write(".kube/bin/plugin", `${head}${script}\n`, 0o700);
  return { exec: { apiVersion: V1, command: "./bin/plugin", interactiveMode: "Never", ...more } };
}

const print = (text) => `cat <<END\n${text}\nEND`;
const read = (lab, name) => Deno.readTextFileSync(join(lab.dir, name));
const runs = (lab) => read(lab, "runs").trim().split("\n");
const refusing = (isBad) => (_, response, seen) =>
  isBad(seen) && response.writeHead(401).end(`No: ${seen.authorization}`);

const FAILURES = [
  [
    "exits with 1",
    `echo secret-out; echo "the session has expired" >&2; exit 1`,
    /plugin" failed with exit code 1: the session has expired/,
  ],
  [
    "prints no credential",
    "echo secret-token",
    /plugin" printed something that is not an ExecCredential/,
  ],
  [
    "prints another version",
    print(credential({ token: "secret-token" }, `${V1}beta1`)),
    /is set up for .*v1, but printed .*v1beta1/,
  ],
  ["prints no token", print(credential({})), /no token and no certificate/],
  [
    "prints a key alone",
    print(credential({ clientKeyData: "secret-key" })),
    /only one of a certificate and its key/,
  ],
  [
    "prints a bad time",
    print(credential({ token: "secret-token", expirationTimestamp: "soon" })),
    /expirationTimestamp/,
  ],
];

/** Exec plugins, as kubectl runs them. */
export const PLUGIN_CASES = {
  async "a plugin gets its arguments as text, its variables and KUBERNETES_EXEC_INFO"(lab) {
    const args = ["a b", "$HOME; touch hacked", "", "*"];
    const script =
      `printf '%s\\n' "$@" "$REGION" "$OUTER" > args; echo "$KUBERNETES_EXEC_INFO" > info\n`;
    const more = { args, env: [{ name: "REGION", value: "north" }], provideClusterInfo: true };
    const extensions = [{
      name: "client.authentication.k8s.io/exec",
      extension: { audience: "a" },
    }];
    const user = pluginUser(lab, script + print(credential({ token: "minted" })), more);
    const { cluster } = await lab.setUp({
      user,
      cluster: { extensions, "tls-server-name": "localhost" },
    });
    await assertSeen(lab, { authorization: "Bearer minted" }, {
      env: { REGION: "south", OUTER: "kept" },
    });
    assertEquals(read(lab, "args"), `${[...args, "north", "kept"].join("\n")}\n`);
    assertEquals(JSON.parse(read(lab, "info")), {
      kind: "ExecCredential",
      apiVersion: V1,
      spec: {
        interactive: false,
        cluster: { ...cluster, "tls-server-name": "localhost", config: { audience: "a" } },
      },
    });
  },

  async "a v1beta1 plugin on PATH may give a certificate"(lab) {
    const { cert, key } = certificate("jo", { issuer: AUTHORITY });
    const apiVersion = `${V1}beta1`;
    lab.write(
      "answer",
      credential({ clientCertificateData: cert, clientKeyData: key }, apiVersion),
    );
    const more = {
      apiVersion,
      command: "plugin",
      interactiveMode: undefined,
      args: null,
      env: null,
    };
    await lab.setUp({
      user: pluginUser(lab, 'echo "$KUBERNETES_EXEC_INFO" > info; cat answer', more),
    });
    const PATH = join(lab.dir, ".kube/bin") + delimiter + Deno.env.get("PATH");
    await assertSeen(lab, { certificate: "jo", authorization: null }, { env: { PATH } });
    assertEquals(JSON.parse(read(lab, "info")).spec, { interactive: false });
  },

  async "a token comes before a plugin, which then does not run"(lab) {
    await lab.setUp({ user: { ...pluginUser(lab, "exit 1"), token: "stored" } });
    await assertSeen(lab, { authorization: "Bearer stored" });
    assert(!existsSync(join(lab.dir, "runs")));
  },

  async "a missing plugin is an error with its install hint"(lab) {
    const more = {
      command: "no-such-plugin",
      args: ["--key=secret-key"],
      installHint: "Install it with brew",
    };
    await lab.setUp({ user: pluginUser(lab, "", more) });
    await assertFails(lab, /exec plugin "no-such-plugin" was not found: Install it with brew/);
  },

  async "a plugin that needs a terminal, or a retired version, is an error"(lab) {
    await lab.setUp({ user: pluginUser(lab, "", { interactiveMode: "Always" }) });
    await assertFails(lab, /standard input is not a terminal/);
    await lab.setUp({ user: pluginUser(lab, "", { apiVersion: `${V1}alpha1` }) });
    await assertFails(lab, /exec.apiVersion must be one of/);
    assert(!existsSync(join(lab.dir, "runs")));
  },

  ...Object.fromEntries(
    FAILURES.map((
      [name, script, message],
    ) => [`a plugin that ${name} is an error that names it`, async (lab) => {
      const { requests } = await lab.setUp({ user: pluginUser(lab, script) });
      await assertFails(lab, message);
      assertEquals(requests, []);
    }]),
  ),
};

/** Credentials that change while a client runs. */
export const ROTATION_CASES = {
  async "a slow plugin runs once for 50 requests, and timers keep firing"(lab) {
    // It ends only after a timer of the client has seen it running.
    const script = `while [ ! -e go ]; do sleep 0.05; done\n${
      print(credential({ token: "minted" }))
    }`;
    const { requests } = await lab.setUp({ user: pluginUser(lab, script) });
    await lab.run(async ({ connect, ConfigMap, eventually, failure, fs }) => {
      const api = (await connect()).api(ConfigMap);
      const quitter = new AbortController();
      const quit = failure(api.get("who", { signal: quitter.signal }));
      const all = Promise.all(Array.from({ length: 50 }, () => api.get("who")));
      await eventually(() => fs.existsSync("runs"));
      quitter.abort();
      fs.writeFileSync("go", "");
      await Promise.all([all, quit]);
      await api.get("who");
    });
    assertEquals([runs(lab).length, requests.length], [1, 51]);
  },

  async "a plugin runs again when its token has expired"(lab) {
    const script = `YEAR=2999; [ $RUN = 1 ] && YEAR=2001\n` +
      print(credential({ token: "t$RUN", expirationTimestamp: "$YEAR-01-01T00:00:00Z" }));
    const { requests } = await lab.setUp({ user: pluginUser(lab, script) });
    await lab.run(async ({ connect, ConfigMap }) => {
      const api = (await connect()).api(ConfigMap);
      for (let i = 0; i < 3; i++) await api.get("who");
    });
    assertEquals(requests.map((seen) => seen.authorization), [
      "Bearer t1",
      "Bearer t2",
      "Bearer t2",
    ]);
  },

  async "after a 401 the plugin runs once more, and each request is sent again"(lab) {
    const user = pluginUser(lab, print(credential({ token: "t$RUN" })));
    await lab.setUp({ user, handle: refusing((seen) => seen.authorization === "Bearer t1") });
    await lab.run(async ({ connect, ConfigMap }) => {
      const api = (await connect({ retries: 0 })).api(ConfigMap);
      await Promise.all(
        Array.from({ length: 10 }, () => api.create({ metadata: { name: "who" } })),
      );
    });
    assertEquals(runs(lab).length, 2);
  },

  async "a second 401 is the caller's, with the token taken out of the page"(lab) {
    const user = pluginUser(lab, print(credential({ token: "secret-token-$RUN" })));
    const { requests } = await lab.setUp({ user, handle: refusing(() => true) });
    await assertFails(lab, /401 Unauthorized: No: Bearer \[redacted\]/, { name: "ApiError" });
    assertEquals(requests.length, 2);
  },

  async "a plugin's new certificate replaces the old one's connections"(lab) {
    for (const run of [1, 2]) {
      const { cert, key } = certificate(`run-${run}`, { issuer: AUTHORITY });
      lab.write(`answer-${run}`, credential({ clientCertificateData: cert, clientKeyData: key }));
    }
    let count = 0;
    const handle = refusing((seen) => seen.certificate === "run-1" && count++ > 0);
    const { requests } = await lab.setUp({ user: pluginUser(lab, "cat answer-$RUN"), handle });
    await lab.run(async ({ connect, ConfigMap }) => {
      const api = (await connect()).api(ConfigMap);
      for (let i = 0; i < 3; i++) await api.get("who");
    });
    assertEquals(requests.map((seen) => seen.certificate), ["run-1", "run-1", "run-2", "run-2"]);
  },

  async "a plugin that has worked and then fails is tried again"(lab) {
    const script = `[ $RUN = 2 ] && exit 1\n${
      print(credential({ token: "t$RUN", expirationTimestamp: "2001-01-01T00:00:00Z" }))
    }`;
    const { requests } = await lab.setUp({ user: pluginUser(lab, script) });
    await lab.run(async ({ connect, ConfigMap }) => {
      const api = (await connect()).api(ConfigMap);
      for (let i = 0; i < 2; i++) await api.get("who");
    });
    assertEquals(requests.map((seen) => seen.authorization), ["Bearer t1", "Bearer t3"]);
  },

  async "a plugin that hangs is killed on abort, and on timeout with an error that names it"(lab) {
    await lab.setUp({ user: pluginUser(lab, "exec sleep 600") });
    const { message } = await lab.run(
      async ({ assertStrictEquals, connect, ConfigMap, eventually, failure, fs }) => {
        const controller = new AbortController();
        const aborted = (await connect()).api(ConfigMap).get("who", { signal: controller.signal });
        await eventually(() => fs.readFileSync("runs").length);
        controller.abort();
        assertStrictEquals(await aborted.catch((error) => error), controller.signal.reason);
        return await failure((await connect({ timeoutMs: 2000 })).api(ConfigMap).get("who"));
      },
    );
    assertMatch(message, /exec plugin ".*plugin" did not finish/);
  },

  async "a plugin that prints a URL and waits for a login is heard, and outlasts the timeout"(lab) {
    const script = `echo "Visit https://login.test" >&2; while [ ! -e go ]; do sleep 0.05; done\n` +
      print(credential({ token: "minted" }));
    const { requests } = await lab.setUp({ user: pluginUser(lab, script) });
    let stderr;
    await lab.run(async ({ connect, ConfigMap, eventually, fs, sleep }) => {
      const kube = await connect({ timeoutMs: 3000, retries: 0 });
      const created = kube.api(ConfigMap).create({ metadata: { name: "who" } });
      await eventually(() => fs.existsSync("runs"));
      await sleep(3100);
      fs.writeFileSync("go", "");
      await created;
    }, { onStderr: (text) => stderr = text });
    assertMatch(stderr, /^Visit https:\/\/login.test$/m);
    assertEquals([runs(lab).length, requests.length], [1, 1]);
  },

  async "a plugin that waits for a login is killed on abort"(lab) {
    await lab.setUp({ user: pluginUser(lab, "echo Visit >&2; touch asked; exec sleep 600") });
    await lab.run(async ({ assertEquals, connect, ConfigMap, eventually, fs }) => {
      const controller = new AbortController();
      const asked = (await connect()).api(ConfigMap).get("who", { signal: controller.signal });
      await eventually(() => fs.existsSync("asked"));
      controller.abort("enough");
      assertEquals(await asked.catch((error) => error), "enough");
    });
  },

  async "kuberc is kubectl's alone: its policy does not stop a plugin"(lab) {
    const head = { apiVersion: "kubectl.config.k8s.io/v1beta1", kind: "Preference" };
    lab.write(".kube/kuberc", { ...head, credentialPluginPolicy: "DenyAll" });
    await lab.setUp({ user: pluginUser(lab, print(credential({ token: "minted" }))) });
    await assertSeen(lab, { authorization: "Bearer minted" });
  },

  async "a process that a plugin leaves running is not waited for"(lab) {
    const script = `(while [ -e runs ]; do sleep 0.1; done) > /dev/null &\n${
      print(credential({ token: "minted" }))
    }`;
    await lab.setUp({ user: pluginUser(lab, script) });
    await assertSeen(lab, { authorization: "Bearer minted" });
  },

  async "a token file that changes is used at once, and one that vanishes is remembered"(lab) {
    const { requests } = await lab.setUp({ user: { tokenFile: lab.write("token", "first\n") } });
    await lab.run(async ({ connect, ConfigMap, fs }) => {
      const api = (await connect()).api(ConfigMap);
      await api.get("who");
      for (
        const change of [
          () => fs.writeFileSync("token", "second"),
          () => fs.writeFileSync("token", ""),
          () => fs.rmSync("token"),
        ]
      ) {
        change();
        await api.get("who");
      }
    });
    assertEquals(requests.map((seen) => seen.authorization.slice(7)), [
      "first",
      "second",
      "second",
      "second",
    ]);
  },

  async "certificate files that change are used"(lab) {
    const [first, second] = ["first", "second"].map((name) =>
      certificate(name, { issuer: AUTHORITY })
    );
    const user = {
      "client-certificate": lab.write("crt", first.cert),
      "client-key": lab.write("key", first.key),
    };
    await lab.setUp({ user });
    await lab.run(async ({ assertEquals, connect, ConfigMap, eventually, fs }, { cert, key }) => {
      const api = (await connect()).api(ConfigMap);
      const name = async () => JSON.parse((await api.get("who")).data.seen).certificate;
      fs.writeFileSync("crt", cert);
      assertEquals(await name(), "first");
      fs.writeFileSync("key", key);
      await eventually(async () => await name() === "second");
    }, { arg: second });
  },
};
