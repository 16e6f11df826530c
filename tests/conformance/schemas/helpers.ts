import { ApiError, defineResource } from "../../../mod.ts";
import { crdOf } from "../../../src/schemas/mod.ts";
import { installCrd, randomName } from "../../support/context.ts";

/** A kind in a group of its own. */
export function widgetOf(schema, more = {}) {
  const apiVersion = `${randomName("lab")}.example.com/v1`;
  return defineResource({
    apiVersion,
    kind: "Widget",
    plural: "widgets",
    namespaced: true,
    schema,
    ...more,
  });
}

/** Installs a resource's CRD, and gives an API handle that leaves all judging to the server. */
export async function install({ kube, clientWith }, resource, options) {
  // The server warns of each field that it prunes.
  return clientWith({ onWarning() {} }).api(await installCrd(kube, crdOf(resource, options)));
}

/** What the server would store, as `{ stored }`, or why it would not, as `{ refusal }`. */
export async function judge(widgets, fields) {
  try {
    return {
      stored: await widgets.create({ metadata: { name: "a" }, ...fields }, { dryRun: true }),
    };
  } catch (error) {
    if (error instanceof ApiError && error.code === 422) return { refusal: error.message };
    throw error;
  }
}
