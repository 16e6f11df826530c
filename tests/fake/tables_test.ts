// The columns are compared with a real server's in tests/live/fake/outside_test.ts.
import { assertEquals } from "@std/assert";
import { BUILT_IN } from "../../src/fake/state/served.ts";
import { createFakeCluster } from "../../src/fake/mod.ts";
import { eventsIn, rawClient } from "../support/raw.ts";
import { configMap, MAPS, start } from "./helpers.ts";

const headers = { accept: "application/json;as=Table;v=v1;g=meta.k8s.io,application/json" };
const tableAt = (send, path) => send("GET", path, undefined, undefined, headers);

Deno.test("an age is written as kubectl shows it, by the cluster's clock", async () => {
  for (
    const [seconds, age] of [
      [0, "0s"],
      [119, "119s"],
      [120, "2m"],
      [599, "9m59s"],
      [10_799, "179m"],
      [10_860, "3h1m"],
      [172_799, "47h"],
      [176_400, "2d1h"],
      [86_400 * 729, "729d"],
      [86_400 * 731, "2y1d"],
    ]
  ) {
    const { fake, send } = start({ objects: [configMap("a")] });
    fake.advance(seconds * 1000);
    assertEquals((await tableAt(send, `${MAPS}/a`)).body.rows[0].cells, ["a", 0, age]);
  }
});

Deno.test("a watch for tables gives a row for each change", async () => {
  const { fake, maps, open } = start({ objects: [configMap("a")] });
  const response = await open("&timeoutSeconds=60", { headers });
  await maps.create(configMap("b", {}, { data: { k: "é\n" } }));
  fake.advance(60_000);
  const rows = eventsIn(await response.text())
    .map(({ type, object }) => [type, ...object.rows[0].cells.slice(0, 2)]);
  assertEquals(rows, [["ADDED", "a", 0], ["ADDED", "b", 1]]);
});

Deno.test("an object that is only sketched has a row", async () => {
  for (const { apiVersion, kind, group, plural, verbs } of BUILT_IN.values()) {
    // A CRD is refused unless it is whole, even by a cluster that does not validate.
    if (verbs?.includes("watch") === false || kind === "CustomResourceDefinition") continue;
    const objects = [{ apiVersion, kind, metadata: { name: "a" } }];
    const send = rawClient(createFakeCluster({ objects, controllers: false }));
    const { body } = await tableAt(send, `/${group ? "apis" : "api"}/${apiVersion}/${plural}`);
    assertEquals(body.rows[0].cells.length, body.columnDefinitions.length, kind);
  }
});
