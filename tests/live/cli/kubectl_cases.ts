// What a kubectl user expects of the command, tried with real shells and the real kubectl.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { join } from "node:path";
import { condaBin } from "../../../scripts/control_plane/programs.ts";
import { ConfigMap, Role, RoleBinding } from "../../../src/kinds/mod.ts";
import { eventually, HOLD } from "../../support/context.ts";
import { draft } from "../../support/deletion.ts";
import { prompt, runtimes } from "./shell.ts";

const shells = () => condaBin("shells-zsh-5.9-fish-4.6.0", ["zsh=5.9", "fish=4.6.0"], "fish");

/**
 * A zsh program that starts an interactive shell on a terminal, loads the completion, types a line
 * and a tab, and prints the line as the shell completed it.
 */
const TYPIST = String.raw`zmodload zsh/zpty
zpty shell "$1"
zpty -w shell "$2; show() { echo \"<\$*>\"DONE; }; PS1=READY\$((1+1))"
zpty -r shell seen '*READY2*'
shift 2
for typed; do
  zpty -w shell "$typed"$'\t\C-a'"show "
  zpty -r shell seen '*>DONE*'
  print -r -- "$seen" | sed -n 's/.*<\(kubefetch.*\)>DONE.*/\1/p'
done
zpty -d shell`;

/** A zsh program that runs a line on a terminal, and prints what appeared there. */
const ON_TERMINAL =
  `zmodload zsh/zpty; zpty run "$LINE; echo END; sleep 60"; zpty -r run seen "*END*"; print -r -- $seen`;

export const KUBECTL_CASES = {
  "runs as a kubectl plugin, with its completion": async ({ api, plane, ns }) => {
    const run = await prompt(plane);
    await api(ConfigMap).delete(
      await api(ConfigMap).create(draft("a", [], { finalizers: [HOLD] })),
    );
    const { code, out } = await run(`kubectl kubefetch why cm/a -n ${ns} --exit-code`);
    assert(code === 3 && out.includes(HOLD), out);
    assertStringIncludes((await run("kubectl kubefetch --help")).out, "  kubectl kubefetch stuck");
    assertStringIncludes((await run("kubefetch --help")).out, "  kubefetch stuck");
    const offered = await run(`kubectl __complete kubefetch why -n ${ns} cm/`);
    assertEquals(offered.out, "cm/a\n:4\n");
  },

  "completes a line in bash, zsh and fish": async ({ api, plane, ns }) => {
    const [run, bin] = [await prompt(plane), await shells()];
    await api(ConfigMap).create(draft("settings"));
    await api(Role).create(draft("team:reader"));
    await Deno.writeTextFile(join(plane.dir, "install.yaml"), "");
    await Deno.writeTextFile(join(plane.dir, "typist.zsh"), TYPIST);
    const lines = [
      ["kubefetch st", "uck"],
      ["kubefetch plan --cascade=fo", "reground"],
      [`kubefetch -n ${ns} why cm/se`, "ttings"],
      [`kubefetch why --namespace=${ns} role team:r`, "eader"],
      ["kubefetch plan -f insta", "ll.yaml"],
    ];
    const expected = lines.map((parts) => `${parts.join("")}\n`).join("");
    const typed = lines.map(([start]) => `'${start}'`).join(" ");
    for (
      const [start, load] of [
        ["bash --norc -i", "source <(kubefetch completion bash)"],
        [
          `${bin}/zsh -f -i`,
          "bindkey -e; autoload compinit; compinit -u; source <(kubefetch completion zsh)",
        ],
      ]
    ) {
      const line = `timeout 120 ${bin}/zsh -f typist.zsh '${start}' '${load}' ${typed}`;
      assertEquals((await run(line, { TERM: "xterm" })).out, expected, start);
    }
    const script = "kubefetch completion fish | source; for line in $argv; complete -C $line; end";
    const { out } = await run(`${bin}/fish -N -c '${script}' ${typed} | cut -f 1`);
    assertEquals(out, expected.replace(/.* /g, ""));
  },

  "colours a terminal on each runtime, unless NO_COLOR is set": async ({ plane }) => {
    const [run, bin] = [await prompt(plane), await shells()];
    for (const [runtime, command] of Object.entries(await runtimes(plane))) {
      for (const NO_COLOR of ["", "1"]) {
        const env = { LINE: `${command} why ns/default`, TERM: "xterm", NO_COLOR };
        const { out } = await run(`timeout 120 ${bin}/zsh -f -c '${ON_TERMINAL}'`, env);
        assertStringIncludes(out, "Namespace default exists", runtime);
        assertEquals(out.includes("\x1b[1m"), !NO_COLOR, `${runtime}, NO_COLOR=${NO_COLOR}`);
      }
    }
  },

  "prints YAML that kubectl reads as the JSON": async ({ api, plane, ns }) => {
    const run = await prompt(plane);
    const owner = await api(ConfigMap).create(draft("owner"));
    const names = [
      "no",
      "~",
      "1e3",
      "0x1f",
      "12:30",
      "2020-01-01",
      "a: #b",
      "<<",
      "é😀\u{e0041}\x85\n",
    ];
    for (const name of names) await api(Role).create(draft(name, [owner]));
    const plan = `kubefetch plan cm/owner -n ${ns}`;
    const head = String.raw`printf 'apiVersion: a/v1\nkind: A\nmetadata: {name: a}\nspec:\n'`;
    const read = "kubectl label --local -f - a=b -o json";
    const { out, err } = await run(`(${head}; ${plan} -o yaml | sed 's/^/  /') | ${read}`);
    const json = JSON.parse((await run(`${plan} -o json`)).out);
    assertEquals([err, json.deleted.length], ["", names.length + 1]);
    assertEquals(JSON.parse(out).spec, json);
  },

  "asks as another user, with groups, or with a token": async ({ api, plane, ns }) => {
    const run = await prompt(plane);
    const rules = [{ apiGroups: [""], resources: ["configmaps"], verbs: ["get"] }];
    await api(Role).create({ metadata: { name: "reader" }, rules });
    await api(RoleBinding).create({
      metadata: { name: "reader" },
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name: "reader" },
      subjects: [{ kind: "Group", name: "readers" }],
    });
    const why = `kubefetch why cm/a -n ${ns}`;
    assertStringIncludes((await run(`${why} --as visitor`)).err, 'User "visitor" cannot get');
    await eventually(async () =>
      (await run(`${why} --as visitor --as-group readers --as-group others`)).code === 0
    );
    const config = JSON.parse(await Deno.readTextFile(plane.kubeconfig));
    config.clusters[0].cluster.server = "https://127.0.0.1:0";
    config.users[0].user = {};
    await Deno.writeTextFile(join(plane.dir, "bare.json"), JSON.stringify(config));
    const bare = `${why} --kubeconfig bare.json --server ${plane.server}`;
    assertEquals((await run(`${bare} --token ${plane.token} --request-timeout=0`)).code, 0);
    const { code, err } = await run(`${bare} --token wrong-token`);
    assert(code === 1 && err.includes("401") && !err.includes("wrong-token"), err);
  },

  "plans the objects of files, folders and standard input": async ({ api, plane, ns }) => {
    const run = await prompt(plane);
    await Deno.mkdir(join(plane.dir, "app/inner"), { recursive: true });
    for (const file of ["a.yaml", "b.json", "c.txt", "inner/d.yml"]) {
      const { name } = (await api(ConfigMap).create(draft(file.match(/(\w)\./)[1]))).metadata;
      const manifest = { apiVersion: "v1", kind: "ConfigMap", metadata: { name } };
      await Deno.writeTextFile(join(plane.dir, "app", file), JSON.stringify(manifest));
    }
    for (
      const files of [
        "-f app",
        "-Rf app",
        "-f app/c.txt,app/inner",
        "-f app/a.yaml -f - < app/b.json",
      ]
    ) {
      const { deleted } = JSON.parse((await run(`kubefetch plan -n ${ns} -o json ${files}`)).out);
      const theirs = await run(`kubectl delete --dry-run=client -n ${ns} -o name ${files}`);
      assertEquals(deleted.map(({ name }) => `configmap/${name}\n`).join(""), theirs.out, files);
    }
  },
};
