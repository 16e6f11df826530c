import * as z from "zod/mini";
import { defineResource } from "../../mod.ts";
import { onAbort } from "../../src/base/time.ts";
import { ConfigMap } from "../../src/kinds/mod.ts";
import { createController } from "../../src/runtime/mod.ts";

/** A ConfigMap that fails its schema unless `data.n` is digits. */
export const Counter = defineResource({
  apiVersion: "v1",
  kind: "ConfigMap",
  plural: "configmaps",
  namespaced: true,
  schema: z.object({ data: z.object({ n: z.string().check(z.regex(/^\d+$/)) }) }),
});

export const counter = (name, n = 0, metadata = {}) => ({
  metadata: { name, ...metadata },
  data: { n: String(n) },
});

export const namesOf = (objects) => objects.map(({ metadata }) => metadata.name).sort();

export const refTo = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  apiVersion,
  kind,
  name,
  uid,
});

export const untilAborted = (signal) =>
  new Promise((resolve) => onAbort(signal, resolve)).then(() => {});

/** Starts `run(signal)`. `stop()` aborts it and waits; `outcome` is set once it has ended. */
export function launch(run) {
  const controller = new AbortController();
  const done = run(controller.signal);
  const task = {
    done,
    stop: () => (controller.abort(), done),
    [Symbol.asyncDispose]: () => task.stop().catch(() => {}),
  };
  done.then((value) => task.outcome = { value }, (error) => task.outcome = { error });
  return task;
}

export const refusal = (code) =>
  Response.json({ apiVersion: "v1", kind: "Status", status: "Failure", code }, { status: code });

/** Creates a ConfigMap for each name, and gives their handle. */
export async function seed(kube, names) {
  for (const name of names) await kube.api(ConfigMap).create(counter(name));
  return kube.api(ConfigMap);
}

/** Starts a controller that notes its `errors`, and in `runs` when each reconcile began. */
export function observed(api, { reconcile = () => {}, ...options } = {}) {
  const [runs, errors] = [[], []];
  const controller = createController(api, {
    onError: (error) => errors.push(error),
    reconcile(object, context) {
      runs.push({ at: performance.now(), name: object.metadata.name });
      return reconcile(object, context);
    },
    ...options,
  });
  return {
    ...controller,
    runs,
    errors,
    /** The names that were reconciled since the last call. */
    take: () => runs.splice(0).map(({ name }) => name).sort().join(""),
    [Symbol.asyncDispose]: controller.stop,
  };
}
