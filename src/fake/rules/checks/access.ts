// The checks of RBAC and of admission webhooks.
import { NAME_RULES } from "../names.ts";
import { checkPort, checkSelector, SUBDOMAIN } from "./common.ts";
import type { Checks, Field } from "./field.ts";

const RBAC = "rbac.authorization.k8s.io";

function checkRole(role: Field): void {
  for (const rule of role.at("rules").items()) {
    rule.at("verbs").required("verbs must contain at least one value");
    const urls = rule.at("nonResourceURLs");
    const { apiGroups, resources, resourceNames } = rule.value;
    if (!urls.isSet) {
      rule.at("apiGroups").required("resource rules must supply at least one api group");
      rule.at("resources").required("resource rules must supply at least one resource");
    } else if (role.value.kind === "Role") {
      urls.invalid("namespaced rules cannot apply to non-resource URLs");
    } else if (apiGroups || resources || resourceNames) {
      urls.invalid("a rule cannot apply to both resources and URLs");
    }
  }
  role.at("aggregationRule").ifSet((it) =>
    it.at("clusterRoleSelectors").required().items().forEach(checkSelector)
  );
}

const BINDING: Checks = {
  object(binding) {
    const isLocal = binding.value.kind === "RoleBinding";
    binding.at("roleRef.apiGroup").oneOf(RBAC);
    binding.at("roleRef.kind").mustBe(...isLocal ? ["Role"] : [], "ClusterRole");
    binding.at("roleRef.name").required().follows(NAME_RULES.segment);
    for (const subject of binding.at("subjects").items()) {
      const name = subject.at("name").required();
      subject.at("kind").mustBe("ServiceAccount", "User", "Group");
      const isAccount = subject.value.kind === "ServiceAccount";
      subject.at("apiGroup").oneOf(isAccount ? "" : RBAC);
      if (isAccount) name.follows(SUBDOMAIN);
      if (isAccount && !isLocal) subject.at("namespace").required();
    }
  },
  change: (binding, old) => binding.at("roleRef").unchanged(old.roleRef, "cannot change roleRef"),
};

export function checkClientConfig(config: Field): void {
  const { url, service } = config.value;
  if (!url === !service) return config.missing("exactly one of url or service is required");
  config.at("url").follows((it) =>
    !/^https:\/\/[^/?#@]+(\/[^?#]*)?$/i.test(it) && "must be https, with no user, query or fragment"
  );
  if (!service) return;
  for (const key of ["name", "namespace"]) config.at(`service.${key}`).required();
  checkPort(config.at("service.port"));
  config.at("service.path").follows((it) => !it.startsWith("/") && "must start with a '/'");
}

function checkWebhooks(configuration: Field): void {
  const names = new Set();
  for (const hook of configuration.at("webhooks").items()) {
    hook.at("name").required().follows(SUBDOMAIN)
      .follows((it) =>
        it.split(".").length < 3 && "should be a domain with at least three segments"
      )
      .unique(names);
    hook.at("sideEffects").mustBe("None", "NoneOnDryRun");
    hook.at("failurePolicy").oneOf("Fail", "Ignore");
    hook.at("matchPolicy").oneOf("Equivalent", "Exact");
    hook.at("reinvocationPolicy").oneOf("IfNeeded", "Never");
    hook.at("timeoutSeconds").between(1, 30);
    const versions = hook.at("admissionReviewVersions").required();
    if (versions.isSet && !versions.value.some((it: string) => it === "v1" || it === "v1beta1")) {
      versions.invalid("must include at least one of v1, v1beta1");
    }
    checkSelector(hook.at("namespaceSelector"));
    checkSelector(hook.at("objectSelector"));
    checkClientConfig(hook.at("clientConfig"));
    for (const rule of hook.at("rules").items()) {
      for (const key of ["operations", "apiGroups", "apiVersions"]) {
        const list = rule.at(key).required();
        if (list.value?.includes("*") && list.value.length > 1) {
          list.invalid("'*' must stand alone");
        }
      }
      rule.at("resources").required();
      rule.at("scope").oneOf("*", "Cluster", "Namespaced");
      for (const it of rule.at("operations").items()) {
        it.oneOf("*", "CONNECT", "CREATE", "DELETE", "UPDATE");
      }
    }
  }
}

export const ACCESS_CHECKS: Record<string, Checks> = {
  [`roles.${RBAC}`]: { object: checkRole },
  [`clusterroles.${RBAC}`]: { object: checkRole },
  [`rolebindings.${RBAC}`]: BINDING,
  [`clusterrolebindings.${RBAC}`]: BINDING,
  "mutatingwebhookconfigurations.admissionregistration.k8s.io": { object: checkWebhooks },
  "validatingwebhookconfigurations.admissionregistration.k8s.io": { object: checkWebhooks },
};
