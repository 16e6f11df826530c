import { connect } from "@kubefetch/client/kubeconfig";
import { jobsOf } from "./kubefetch_jobs.ts";
import { type Subject, timeoutMs } from "./subject.ts";

export const subject: Subject = jobsOf(await connect({ timeoutMs }));
