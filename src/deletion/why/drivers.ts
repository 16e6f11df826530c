// Which CSI driver a storage object is of. All drivers run the same sidecars, so only this tells.
import type { UnknownObject } from "../../wire/types.ts";
import type { Entry } from "../entry.ts";
import type { Survey } from "../survey.ts";
import { withStatus } from "./evidence.ts";
import type { Inquiry } from "./inquiry.ts";

/** The fields by which a volume, an attachment, a snapshot's content and a snapshot say it. */
interface StorageSpec {
  csi?: { driver?: string };
  attacher?: string;
  driver?: string;
  volumeSnapshotClassName?: string;
}

async function driverOfClass(survey: Survey, name: string | undefined): Promise<unknown> {
  const kind = name && await survey.kindNamed("volumesnapshotclasses.snapshot.storage.k8s.io");
  return kind
    ? ((await survey.get(kind, name)).object as UnknownObject | undefined)?.driver
    : undefined;
}

/** The telling words in the name of a storage object's CSI driver, such as `ebs` and `aws`. */
export async function driverOf(inquiry: Inquiry, entry: Entry): Promise<string[]> {
  const object = await withStatus(inquiry, entry);
  const spec = (object?.spec ?? {}) as StorageSpec;
  const name = spec.csi?.driver ?? spec.attacher ?? spec.driver ??
    object?.metadata.annotations?.["volume.kubernetes.io/storage-provisioner"] ??
    await driverOfClass(inquiry.survey, spec.volumeSnapshotClassName);
  return `${name ?? ""}`.split(/[.-]/)
    .filter((word) => !["csi", "storage", "driver"].includes(word));
}
