import { K8s, kind } from "kubernetes-fluent-client";
import { namespace, type Subject } from "./subject.ts";

export const subject: Subject = {
  // Its delete takes no options.
  remove: (name) => K8s(kind.ConfigMap).InNamespace(namespace).Delete(name),
  list: async () => (await K8s(kind.Pod).InNamespace(namespace).Get()).items,
  watch: (onEvent) => K8s(kind.Pod).InNamespace(namespace).Watch(onEvent).start(),
};
