import * as z from "zod/mini";
import { defineResource } from "../../mod.ts";
import { onAbort } from "../../src/base/time.ts";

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
