// What a caller is told about itself. The fake has one user, who may do everything.
import { methodNotAllowed, notModelled } from "../refusals.ts";
import { type Loose, own } from "../values.ts";
import { type Call, type Outcome, readBody } from "./call.ts";

const STATUSES: Record<string, Loose> = {
  SelfSubjectAccessReview: { allowed: true },
  SelfSubjectRulesReview: {
    resourceRules: [{ verbs: ["*"], apiGroups: ["*"], resources: ["*"] }],
    nonResourceRules: [{ verbs: ["*"], nonResourceURLs: ["*"] }],
    incomplete: false,
  },
  SelfSubjectReview: {
    userInfo: { username: "fake", groups: ["system:masters", "system:authenticated"] },
  },
};

/** A request for a kind that is not stored. A review of another user has no honest answer. */
export function review(call: Call, method: string, body: () => unknown): Outcome {
  const { served, name } = call;
  const status = own(STATUSES, served.kind);
  if (!status) throw notModelled(served.plural);
  if (method !== "POST" || name) throw methodNotAllowed();
  return { code: 201, body: { ...readBody(call, served, body()), status } };
}
