import { createClient } from "@kubefetch/client";
import { jobsOf } from "./kubefetch_jobs.ts";
import { server, type Subject, timeoutMs, token } from "./subject.ts";

export const subject: Subject = jobsOf(createClient({ server, token, timeoutMs }));
