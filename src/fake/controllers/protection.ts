import type { State } from "../state/state.ts";
import type { Loose } from "../values.ts";
import { awaits, type Controller, dropFinalizer, type Held } from "./controller.ts";

const CLAIMS = "persistentvolumeclaims";
const VOLUMES = "persistentvolumes";

function usesClaim({ metadata, spec }: Loose, claim: string): boolean {
  return !!spec.nodeName &&
    !!spec.volumes?.some((volume: Loose) =>
      volume.ephemeral
        ? `${metadata.name}-${volume.name}` === claim
        : volume.persistentVolumeClaim?.claimName === claim
    );
}

function isInUse({ store }: State, { served, object }: Held): boolean {
  const { name, namespace } = object.metadata;
  if (served.store === VOLUMES) return object.status.phase === "Bound";
  if (served.store === CLAIMS) {
    return store.all("pods", namespace).some((it) => usesClaim(it, name));
  }
  return [...store.all(CLAIMS), ...store.all(VOLUMES)]
    .some(({ spec }) => spec.volumeAttributesClassName === name);
}

/** Takes the protection finalizer off a deleted claim, volume or class once nothing uses it. */
export function protectionController(state: State): Controller {
  const waiting = new Map<string, Held>();
  let due = false;
  return {
    observe({ served, before, after }) {
      due ||= waiting.size > 0 && served.store === "pods";
      if (!served.protection) return;
      const { uid } = (after ?? before)!.metadata;
      if (after && awaits(after, served.protection)) waiting.set(uid, { served, object: after });
      else waiting.delete(uid);
      due = true;
    },
    work() {
      if (!due) return false;
      due = false;
      for (const held of waiting.values()) {
        if (!isInUse(state, held)) dropFinalizer(state, held, held.served.protection!);
      }
      return true;
    },
  };
}
