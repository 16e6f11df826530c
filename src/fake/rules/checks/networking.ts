import { NAME_RULES } from "../names.ts";
import { checkPort, checkSelector, CIDR, IP, PROTOCOLS, SUBDOMAIN } from "./common.ts";
import type { Checks, Field, TextRule } from "./field.ts";
import { checkLoadBalancer } from "./services.ts";

const HOST: TextRule = (host) => SUBDOMAIN(host.replace(/^\*\./, ""));

function checkBackend(backend: Field): void {
  const { service, resource } = backend.value;
  if (!service === !resource) {
    return backend.holding("").invalid("must have exactly one of resource and service");
  }
  if (!service) return;
  backend.at("service.name").required().follows(NAME_RULES.rfc1035);
  const { name, number } = service.port;
  if (name && number) backend.holding("").invalid("cannot set both port name & port number");
  else if (!name && !number) backend.missing("port name or number is required");
  else checkPort(backend.at(`service.port.${name ? "name" : "number"}`));
}

function checkPath(entry: Field): void {
  const { pathType, path = "" } = entry.value;
  entry.at("pathType").mustBe("Exact", "ImplementationSpecific", "Prefix");
  const isLiteral = pathType === "Exact" || pathType === "Prefix";
  if ((isLiteral || path) && !path.startsWith("/")) {
    entry.at("path").invalid("must be an absolute path");
  }
  if (isLiteral && /\/\/|%2f|\/\.\.?(\/|$)/i.test(path)) {
    entry.at("path").invalid("must not contain '//', '%2f', or a segment of dots");
  }
  checkBackend(entry.at("backend"));
}

function checkIngress(spec: Field): void {
  const { rules, defaultBackend } = spec.value;
  if (!rules && !defaultBackend) {
    spec.holding(null).invalid("either `defaultBackend` or `rules` must be specified");
  }
  spec.at("defaultBackend").ifSet(checkBackend);
  spec.at("ingressClassName").follows(SUBDOMAIN);
  for (const rule of spec.at("rules").items()) {
    rule.at("host").follows(HOST).follows((it) =>
      !IP(it) && "must be a DNS name, not an IP address"
    );
    rule.at("http").ifSet((http) => http.at("paths").required().items().forEach(checkPath));
  }
  for (const tls of spec.at("tls").items()) {
    for (const host of tls.at("hosts").items()) host.follows(HOST);
    tls.at("secretName").follows(SUBDOMAIN);
  }
}

/** Only IPv4 addresses are compared. */
function liesOutside(inner: string, outer: string): boolean {
  const [[address, bits], [base, baseBits]] = [inner.split("/"), outer.split("/")];
  if (Number(bits) <= Number(baseBits)) return true;
  const network = (ip: string): number =>
    Math.floor(
      ip.split(".").reduce((sum, part) => sum * 256 + Number(part), 0) /
        2 ** (32 - Number(baseBits)),
    );
  return Math.abs(network(address) - network(base)) > 0;
}

function checkTraffic(rule: Field, direction: string): void {
  for (const port of rule.at("ports").items()) {
    port.at("protocol").oneOf(...PROTOCOLS);
    checkPort(port.at("port"));
    if (port.at("endPort").isSet && !(port.value.endPort >= port.value.port)) {
      port.at("endPort").invalid("must be greater than or equal to a numeric `port`");
    }
  }
  for (const peer of rule.at(direction).items()) {
    checkSelector(peer.at("podSelector"));
    checkSelector(peer.at("namespaceSelector"));
    if (!peer.keys().length) peer.missing("must specify a peer");
    if (!peer.value.ipBlock) continue;
    if (peer.keys().length > 1) peer.forbidden("may not specify both ipBlock and another peer");
    peer.at("ipBlock.cidr").required().follows(CIDR);
    for (const range of peer.at("ipBlock.except").items()) {
      range.follows((it) =>
        CIDR(it) ||
        (liesOutside(it, peer.value.ipBlock.cidr) && "must be a strict subset of `cidr`")
      );
    }
  }
}

export const NETWORKING_CHECKS: Record<string, Checks> = {
  "ingresses.networking.k8s.io": {
    object: (ingress) => checkIngress(ingress.at("spec")),
    create(ingress) {
      const { metadata, spec } = ingress.value;
      const key = "kubernetes.io/ingress.class";
      const annotation = ingress.at(`annotations.${key}`).holding(metadata.annotations?.[key]);
      if (annotation.isSet && spec.ingressClassName) {
        annotation.unchanged(
          spec.ingressClassName,
          "must match `ingressClassName` when both are specified",
        );
      }
    },
    status: checkLoadBalancer,
  },
  "ingressclasses.networking.k8s.io": {
    object: (it) =>
      it.at("spec.controller").required().follows((name) =>
        !/^[^/]+\/./.test(name) && "must be a domain-prefixed path"
      ),
    change: (it, old) => it.at("spec.controller").unchanged(old.spec.controller),
  },
  "networkpolicies.networking.k8s.io": {
    object(policy) {
      checkSelector(policy.at("spec.podSelector"));
      for (const rule of policy.at("spec.ingress").items()) checkTraffic(rule, "from");
      for (const rule of policy.at("spec.egress").items()) checkTraffic(rule, "to");
      for (const type of policy.at("spec.policyTypes").items()) type.oneOf("Ingress", "Egress");
    },
  },
};
