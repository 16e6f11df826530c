import { assertEquals, assertStringIncludes } from "@std/assert";
import { CustomResourceDefinition, Namespace } from "../../../src/kinds/mod.ts";
import { clusterSuite } from "../../support/cluster.ts";
import { denoDir } from "../../support/deno_dir.ts";

const ROOT = new URL("../../../", import.meta.url);

clusterSuite("the deletion example", { controllers: true }, {
  async "prints what the README shows, and leaves nothing behind"({ kube, plane }) {
    const home = await Deno.makeTempDir();
    const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
      args: ["run", "-A", "examples/delete.ts", ...plane ? ["--context", "local"] : []],
      cwd: ROOT,
      env: {
        KUBECONFIG: plane?.kubeconfig ?? `${home}/none`,
        HOME: home,
        KUBERNETES_SERVICE_HOST: "",
        DENO_DIR: denoDir(),
      },
    }).output().finally(() => Deno.remove(home, { recursive: true }));
    assertEquals(success, true, new TextDecoder().decode(stderr));
    const readme = await Deno.readTextFile(new URL("README.md", ROOT));
    assertStringIncludes(readme, `\`\`\`text\n${new TextDecoder().decode(stdout)}\`\`\``);
    for (const resource of [Namespace, CustomResourceDefinition]) {
      const { items } = await kube.api(resource).list();
      assertEquals(items.filter(({ metadata }) => metadata.name.includes("kubefetch-example")), []);
    }
  },
});
