// The checks of a pod's volumes, and of claims, volumes and their classes.
import { amountOf } from "../../schema/quantity.ts";
import { equal, type Loose } from "../../values.ts";
import { qualifiedNameFault } from "../names.ts";
import { checkSelector, LABEL, NO_PARENT, RELATIVE, SUBDOMAIN } from "./common.ts";
import { type Checks, type Field, type TextRule, without } from "./field.ts";
import { checkNodeSelector } from "./scheduling.ts";

/** The usual sources, in the order in which the server looks for one, and what each must have. */
const SOURCES: Record<string, string[]> = {
  emptyDir: [],
  hostPath: ["path"],
  secret: ["secretName"],
  nfs: ["server", "path"],
  persistentVolumeClaim: ["claimName"],
  downwardAPI: [],
  configMap: ["name"],
  projected: [],
  local: ["path"],
  csi: ["driver"],
  ephemeral: ["volumeClaimTemplate"],
};
/** The fields of a PersistentVolume's spec that are no source. */
const SETTINGS = [
  "accessModes",
  "capacity",
  "claimRef",
  "mountOptions",
  "nodeAffinity",
  "persistentVolumeReclaimPolicy",
  "storageClassName",
  "volumeAttributesClassName",
  "volumeMode",
];
const HOST_PATHS = [
  "BlockDevice",
  "CharDevice",
  "Directory",
  "DirectoryOrCreate",
  "File",
  "FileOrCreate",
  "Socket",
];

const POD_METADATA: TextRule = (path) =>
  !/^metadata\.(name|namespace|uid|(labels|annotations)(\['.+'\])?)$/.test(path) &&
  "field not supported";

function checkFiles(source: Field, haveKeys: boolean): void {
  source.at("defaultMode").between(0, 0o777);
  for (const item of source.at("items").items()) {
    if (haveKeys) item.at("key").required();
    // The server leaves the index out for the downward API.
    const file = haveKeys ? item : source.holding(item.value);
    file.at("path").required().follows(RELATIVE);
    file.at("mode").between(0, 0o777);
    if (haveKeys) continue;
    file.exactlyOne(["fieldRef", "resourceFieldRef"], "source");
    file.at("fieldRef").ifSet((ref) => ref.at("fieldPath").required().follows(POD_METADATA));
  }
}

/** `settings` names the holder's fields that are no source. */
function checkSource(holder: Field, settings: string[]): void {
  const keys = new Set([
    ...Object.keys(SOURCES),
    ...Object.keys(without(holder.value, ...settings)),
  ]);
  const source = holder.exactlyOne([...keys], "volume type");
  if (!source) return;
  const type = source.path.slice(holder.path.length + 1);
  for (const key of SOURCES[type] ?? []) source.at(key).required();
  checkFiles(source, type !== "downwardAPI");
  if (type === "hostPath") {
    source.at("path").follows(NO_PARENT);
    source.at("type").oneOf("", ...HOST_PATHS);
  }
  if (type === "nfs") {
    source.at("path").follows((it) => !it.startsWith("/") && "must be an absolute path");
  }
  if (amountOf(source.value.sizeLimit) < 0) {
    source.at("sizeLimit").forbidden("must not be negative");
  }
  source.at("volumeClaimTemplate.spec").ifSet(checkClaimSpec);
  for (const part of source.at("sources").items()) {
    part.at("serviceAccountToken").ifSet((token) => {
      token.at("expirationSeconds").between(600, 2 ** 32);
      source.at("path").holding(token.value.path).required().follows(RELATIVE);
    });
    for (const key of ["secret", "configMap"]) {
      part.at(key).ifSet((it) => it.at("name").required());
      checkFiles(part.at(key), true);
    }
  }
}

/** Gives the names of the volumes that can be mounted. */
export function checkVolumes(volumes: Field): Set<unknown> {
  const names = new Set();
  for (const volume of volumes.items()) {
    checkSource(volume, ["name"]);
    volume.at("name").required().follows(LABEL).unique(names);
  }
  return names;
}

function checkAccess(spec: Field): void {
  const modes = spec.at("accessModes").required("at least 1 access mode is required");
  const all: string[] = modes.value ?? [];
  for (const mode of all) {
    modes.holding(mode).oneOf("ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod");
  }
  if (all.includes("ReadWriteOncePod") && new Set(all).size > 1) {
    modes.forbidden("may not use ReadWriteOncePod with other access modes");
  }
  spec.at("storageClassName").follows(SUBDOMAIN);
  spec.at("volumeMode").oneOf("Block", "Filesystem");
}

const checkSize = (size: Field): unknown =>
  size.required().follows((it) => amountOf(it) <= 0 && "must be greater than zero");

export function checkClaimSpec(spec: Field): void {
  checkAccess(spec);
  checkSelector(spec.at("selector"));
  checkSize(spec.at("resources").holding(spec.value.resources.requests).entry("storage"));
}

function checkClaimChange(claim: Field, { spec: was, status }: Loose): void {
  const spec = claim.at("spec");
  const isBound = status.phase === "Bound";
  const fixed = (it: Loose): Loose => ({
    ...without(it, ...["volumeName", "storageClassName"].filter((key) => was[key] === undefined)),
    ...isBound && { resources: it.resources.limits, volumeAttributesClassName: undefined },
  });
  if (!equal(fixed(spec.value), fixed(was))) {
    spec.forbidden(
      "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims",
    );
  }
  const size = spec.at("resources.requests.storage");
  const shrinks = amountOf(size.value) < amountOf(was.resources.requests?.storage);
  if (shrinks && amountOf(size.value) <= amountOf(status.capacity?.storage)) {
    size.forbidden("field can not be less than status.capacity");
  }
}

export const STORAGE_CHECKS: Record<string, Checks> = {
  persistentvolumeclaims: {
    object: (claim) => checkClaimSpec(claim.at("spec")),
    change: checkClaimChange,
  },
  persistentvolumes: {
    object(volume) {
      const spec = volume.at("spec");
      checkAccess(spec);
      checkSource(spec, SETTINGS);
      spec.at("capacity").required().ifSet((it) => checkSize(it.entry("storage")));
      spec.at("persistentVolumeReclaimPolicy").oneOf("Delete", "Recycle", "Retain");
      spec.at("csi").ifSet((csi) => csi.at("volumeHandle").required());
      if (spec.value.local) spec.at("nodeAffinity").required("Local volume requires node affinity");
      spec.at("nodeAffinity").ifSet((it) => it.at("required").required().ifSet(checkNodeSelector));
    },
    change(volume, { spec: was }) {
      const spec = volume.at("spec");
      const source = spec.at("persistentvolumesource").holding(without(spec.value, ...SETTINGS));
      if (!equal(source.value, without(was, ...SETTINGS))) {
        source.forbidden("it is immutable after creation");
      }
      volume.at("volumeMode").holding(spec.value.volumeMode).unchanged(was.volumeMode);
      if (was.nodeAffinity) {
        volume.at("nodeAffinity").holding(spec.value.nodeAffinity).unchanged(was.nodeAffinity);
      }
    },
  },
  "csidrivers.storage.k8s.io": {
    change(driver, old) {
      const spec = driver.at("spec");
      // The server misspells this one.
      spec.at("attachedRequired").holding(spec.value.attachRequired).unchanged(
        old.spec.attachRequired,
      );
      spec.at("volumeLifecycleModes").unchanged(old.spec.volumeLifecycleModes);
    },
  },
  "storageclasses.storage.k8s.io": {
    object(storageClass) {
      storageClass.at("provisioner").required().follows((it) =>
        qualifiedNameFault(it.toLowerCase())
      );
      storageClass.at("reclaimPolicy").oneOf("Delete", "Retain");
      storageClass.at("volumeBindingMode").oneOf("Immediate", "WaitForFirstConsumer");
    },
    change(storageClass, old) {
      for (const key of ["parameters", "provisioner", "reclaimPolicy", "volumeBindingMode"]) {
        storageClass.at(key).unchanged(old[key]);
      }
    },
  },
};
