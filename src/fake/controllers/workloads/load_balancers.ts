import type { State } from "../../state/state.ts";
import { isDeleted } from "./owned.ts";
import type { Duty } from "./reconciler.ts";
import { saveStatus } from "./writes.ts";

/** Gives each load balancer an address, as a cloud does. Installers wait for one. */
export function loadBalancers(state: State): Duty {
  let given = 0;
  return {
    store: "services",
    sync(service) {
      const { spec, status } = service;
      // One with a class is left to that class's controller.
      const isOurs = spec?.type === "LoadBalancer" && !spec.loadBalancerClass;
      if (!isOurs || isDeleted(service) || status?.loadBalancer?.ingress?.length) return;
      // This range is reserved for documentation, so it leads nowhere.
      const ip = spec.loadBalancerIP ?? `192.0.2.${(given++ % 254) + 1}`;
      saveStatus(state, service, { ...status, loadBalancer: { ingress: [{ ip }] } });
    },
  };
}
