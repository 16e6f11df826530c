import { isRecord } from "../../base/json.ts";
import { badRequest, invalidField, invalidOptions, unsupportedField } from "../refusals.ts";
import { builtinShape } from "../schema/builtin.ts";
import { decode, type Findings } from "../schema/decode.ts";
import { flag, integer, isDryRun } from "./query.ts";

/** What a DELETE asks for. */
export interface DeleteOptions {
  gracePeriodSeconds?: number;
  propagationPolicy?: string;
  orphanDependents?: boolean;
  preconditions?: { uid?: string; resourceVersion?: string };
  dryRun?: string[];
}

const POLICIES = ["Foreground", "Background", "Orphan"];

/** Refuses options that the server does not take. */
export function checkDeleteOptions(options: DeleteOptions): DeleteOptions {
  const { propagationPolicy: policy, orphanDependents, gracePeriodSeconds: grace } = options;
  const causes = [];
  if (policy !== undefined && orphanDependents !== undefined) {
    const why = "orphanDependents and deletionPropagation cannot be both set";
    causes.push(invalidField("propagationPolicy", policy, why));
  }
  if (policy !== undefined && !POLICIES.includes(policy)) {
    causes.push(unsupportedField("propagationPolicy", policy, [...POLICIES, "nil"]));
  }
  if (causes.length) throw invalidOptions("DeleteOptions", ...causes);
  isDryRun("DeleteOptions", options.dryRun);
  return { ...options, gracePeriodSeconds: grace === undefined ? grace : Number(grace) };
}

/** The options of a DELETE: those of its body, or with no body at all those of its query. */
export function readDeleteOptions(query: URLSearchParams, body: unknown): DeleteOptions {
  if (body === undefined) {
    return checkDeleteOptions({
      gracePeriodSeconds: integer(query, "gracePeriodSeconds"),
      propagationPolicy: query.get("propagationPolicy") ?? undefined,
      orphanDependents: flag(query, "orphanDependents"),
      preconditions: {
        uid: query.get("uid") || undefined,
        resourceVersion: query.get("resourceVersion") || undefined,
      },
      dryRun: query.getAll("dryRun"),
    });
  }
  const given = body ?? {};
  if (!isRecord(given) || (given.kind || "DeleteOptions") !== "DeleteOptions") {
    throw badRequest("the body cannot be handled as a DeleteOptions");
  }
  const found: Findings = { unknown: [], mistyped: [] };
  const options = decode(given, builtinShape("meta.v1.DeleteOptions"), found);
  if (found.mistyped.length) throw badRequest(`DeleteOptions: ${found.mistyped.join(", ")}`);
  return checkDeleteOptions(options);
}
