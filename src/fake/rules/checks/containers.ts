import { amountOf } from "../../schema/quantity.ts";
import { qualifiedNameFault } from "../names.ts";
import { checkPort, DATA_KEY, LABEL, PORT_NAME, PROTOCOLS, RELATIVE, SUBDOMAIN } from "./common.ts";
import type { Field, TextRule } from "./field.ts";

const VARIABLE: TextRule = (text) =>
  !/^[ -<>-~]+$/.test(text) && "must consist of printable ASCII characters other than '='";

const POD_FIELD = new RegExp(
  "^(metadata\\.(name|namespace|uid|(labels|annotations)\\['.+'\\])|" +
    "spec\\.(nodeName|host|serviceAccountName)|status\\.(host|pod)IPs?)$",
);
const RESOURCE_FIELD = /^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.*)$/;

function checkSource(source: Field, hasValue: boolean): void {
  const blamed = source.holding("");
  if (hasValue) blamed.invalid("may not be specified when `value` is not empty");
  else if (source.keys().length !== 1) blamed.invalid("must have exactly one source");
  source.at("fieldRef").ifSet((ref) =>
    ref.at("fieldPath").required().follows((it) => !POD_FIELD.test(it) && "field not supported")
  );
  source.at("resourceFieldRef").ifSet((ref) =>
    ref.at("resource").required().follows((it) =>
      !RESOURCE_FIELD.test(it) && "resource not supported"
    )
  );
  for (const key of ["configMapKeyRef", "secretKeyRef"]) {
    source.at(key).ifSet((ref) => {
      ref.at("name").required().follows(SUBDOMAIN);
      ref.at("key").required().follows(DATA_KEY);
    });
  }
}

function checkVariables(container: Field): void {
  for (const variable of container.at("env").items()) {
    variable.at("name").required().follows(VARIABLE);
    variable.at("valueFrom").ifSet((source) => checkSource(source, variable.at("value").isSet));
  }
  const sources = container.at("envFrom");
  for (const source of sources.items()) {
    source.at("prefix").follows(VARIABLE);
    const refs = [source.at("configMapRef"), source.at("secretRef")].filter((it) => it.isSet);
    for (const ref of refs) {
      ref.at("name").required().follows((it) => SUBDOMAIN(it.replace(/-$/, "a")));
    }
    if (refs.length !== 1) {
      sources.holding("").invalid("must specify one of: `configMapRef` or `secretRef`");
    }
  }
}

export function checkResources(resources: Field): void {
  const [limits, requests] = [resources.at("limits"), resources.at("requests")];
  const isExtended = (name: string): boolean =>
    name.includes("/") && !name.includes("kubernetes.io/");
  for (const list of [limits, requests]) {
    for (const name of list.keys()) {
      const [entry, amount] = [list.entry(name), amountOf(list.value[name])];
      entry.holding(name).follows(qualifiedNameFault).follows(() =>
        !/^(cpu|memory|ephemeral-storage)$|^hugepages-|\//.test(name) &&
        "must be a standard resource for containers"
      );
      if (amount < 0) entry.invalid("must be greater than or equal to 0");
      if (isExtended(name) && amount % amountOf("1")) entry.invalid("must be an integer");
    }
  }
  for (const name of requests.keys()) {
    const [request, limit] = [requests.holding(requests.value[name]), limits.entry(name).value];
    const isExact = isExtended(name) || name.startsWith("hugepages-");
    if (limit === undefined) {
      if (isExact) limits.missing("Limit must be set for non overcommitable resources");
    } else if (isExact && amountOf(request.value) !== amountOf(limit)) {
      request.invalid(`must be equal to ${name} limit of ${limit}`);
    } else if (amountOf(request.value) > amountOf(limit)) {
      request.invalid(`must be less than or equal to ${name} limit of ${limit}`);
    }
  }
}

function checkHandler(handler: Field, last: "grpc" | "sleep"): void {
  const action = handler.exactlyOne(["exec", "httpGet", "tcpSocket", last], "handler type");
  if (!action) return;
  if (handler.value.exec) action.at("command").required();
  checkPort(action.at("port"));
  action.at("scheme").oneOf("HTTP", "HTTPS");
  const headers = action.at("httpHeaders");
  for (const { name } of headers.value ?? []) {
    if (!/^[-A-Za-z\d]+$/.test(name)) {
      headers.holding(name).invalid("must consist of letters, digits and '-'");
    }
  }
}

function checkProbes(container: Field): void {
  for (const key of ["livenessProbe", "readinessProbe", "startupProbe"]) {
    const probe = container.at(key);
    if (!probe.isSet) continue;
    checkHandler(probe, "grpc");
    for (const count of probe.keys()) {
      if (/Seconds|Threshold/.test(count)) probe.at(count).atLeast(0);
    }
    const grace = probe.at("terminationGracePeriodSeconds");
    if (key === "readinessProbe") grace.unchanged(undefined, "must not be set for readinessProbes");
    else probe.at("successThreshold").unchanged(1, "must be 1");
  }
  for (const key of ["postStart", "preStop"]) {
    container.at(`lifecycle.${key}`).ifSet((hook) => checkHandler(hook, "sleep"));
  }
}

function checkMounts(container: Field, volumes: Set<unknown>): void {
  const mounts = container.at("volumeMounts");
  const paths = new Set();
  for (const mount of mounts.items()) {
    const [name, path] = [mount.at("name").required(), mount.at("mountPath").required()];
    if (!volumes.has(name.value)) name.notFound();
    if (paths.has(path.value)) path.invalid("must be unique");
    paths.add(path.value);
    const { subPath, subPathExpr, mountPropagation } = mount.value;
    // The server leaves the index out of these paths.
    mounts.at("subPath").holding(subPath).follows(RELATIVE);
    mounts.at("subPathExpr").holding(subPathExpr).follows(RELATIVE);
    const propagation = mounts.at("mountPropagation").holding(mountPropagation);
    propagation.oneOf("Bidirectional", "HostToContainer", "None");
    if (mountPropagation === "Bidirectional" && !container.value.securityContext?.privileged) {
      propagation.forbidden("Bidirectional is available only to privileged containers");
    }
    if (subPath && subPathExpr) {
      mount.at("subPathExpr").invalid("subPathExpr and subPath are mutually exclusive");
    }
  }
}

/** What the security contexts of a pod and of a container share. */
export function checkSecurity(context: Field): void {
  for (const key of ["runAsUser", "runAsGroup", "fsGroup"]) context.at(key).between(0, 2 ** 31 - 1);
  for (const key of ["seccompProfile", "appArmorProfile"]) {
    context.at(key).ifSet((profile) => {
      profile.at("type").mustBe("Localhost", "RuntimeDefault", "Unconfined");
      const file = profile.at("localhostProfile");
      if (profile.value.type === "Localhost") {
        file.required("must be set when the type is Localhost");
      } else file.unchanged(undefined, "can only be set when the type is Localhost");
    });
  }
  const { privileged, allowPrivilegeEscalation, capabilities } = context.value ?? {};
  if (
    allowPrivilegeEscalation === false &&
    (privileged || capabilities?.add?.includes("CAP_SYS_ADMIN"))
  ) {
    context.invalid("cannot set `allowPrivilegeEscalation` to false in a privileged container");
  }
}

/** `names` holds those of the pod's containers so far, and `volumes` those of its volumes. */
export function checkContainer(container: Field, names: Set<unknown>, volumes: Set<unknown>): void {
  container.at("name").required().follows(LABEL).unique(names);
  container.at("image").required();
  container.at("imagePullPolicy").oneOf("Always", "IfNotPresent", "Never");
  container.at("terminationMessagePolicy").oneOf("File", "FallbackToLogsOnError");
  const portNames = new Set();
  for (const port of container.at("ports").items()) {
    port.at("name").follows(PORT_NAME).unique(portNames);
    checkPort(port.at("containerPort"));
    checkPort(port.at("hostPort"));
    port.at("protocol").oneOf(...PROTOCOLS);
  }
  checkVariables(container);
  checkMounts(container, volumes);
  checkResources(container.at("resources"));
  checkProbes(container);
  checkSecurity(container.at("securityContext"));
}
