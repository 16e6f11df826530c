// What a controller has logged. Many say nowhere else why their cleanup fails.
import { KubeError } from "../../base/errors.ts";
import { Pod } from "../../kinds/mod.ts";
import { pathOf } from "../../wire/paths.ts";
import { duration, type Entry } from "../entry.ts";
import type { Survey } from "../survey.ts";
import type { Report } from "./evidence.ts";
import { deletedAt, type Inquiry } from "./inquiry.ts";
import { isAbout, isGeneral, mayBeAbout, plain, remarkIn } from "./log_lines.ts";
import { sentence } from "./status.ts";

const MOST_LOGS = 12;
const TAIL = { timestamps: true, tailLines: 5000, limitBytes: 8_000_000 };
/** A kubelet that is out of reach must not hold up the answer. */
const PATIENCE_MS = 5000;

/** A program whose log may tell. Any of its replicas may be the leader. */
export interface Logger {
  name: string;
  pods: Pod[];
}

interface Line {
  time: number;
  text: string;
}

/** One run of a container: the present one, or the one before. */
interface Run {
  pod: Pod;
  container: string;
  previous: boolean;
}

/** The runs that have a log, the present ones first. */
function runsOf(pods: Pod[]): Run[] {
  return [false, true].flatMap((previous) =>
    pods.flatMap((pod) =>
      (pod.status?.containerStatuses ?? [])
        .filter(({ state, lastState }) => previous ? lastState?.terminated : state?.running)
        .map(({ name }) => ({ pod, container: name, previous }))
    )
  );
}

/** The end of a log. One that cannot be read is empty: it holds nothing itself. */
async function tailOf(survey: Survey, { pod, ...run }: Run): Promise<Line[]> {
  const { namespace, name } = pod.metadata;
  const path = pathOf({ resource: Pod, namespace, name, subresource: "log" }, { ...run, ...TAIL });
  const options = { signal: survey.signal, timeoutMs: PATIENCE_MS, retries: 0, buffer: true };
  try {
    const log = await (await survey.kube.request(path, options)).text();
    return log.split("\n").map((line) => {
      const [stamp] = line.split(" ", 1);
      return { time: Date.parse(stamp), text: plain(line.slice(stamp.length + 1)) };
    });
  } catch (error) {
    if (survey.signal?.aborted || !(error instanceof KubeError)) throw error;
    return [];
  }
}

/** What was logged since an object's delete, the newest first. */
async function linesSince(inquiry: Inquiry, entry: Entry, { pods }: Logger): Promise<Line[]> {
  const { survey } = inquiry;
  if (await inquiry.passesOver?.(entry, "log")) return [];
  const lines = await survey.once(`log of ${pods.map((pod) => pod.metadata.uid)}`, async () => {
    const tails = runsOf(pods).slice(0, MOST_LOGS).map((run) => tailOf(survey, run));
    return (await Promise.all(tails)).flat().filter(({ time }) => time).reverse()
      .sort((a, b) => b.time - a.time);
  });
  const since = deletedAt(entry);
  return lines.filter(({ time }) => time >= since);
}

const headingOf = ({ now }: Inquiry, { name }: Logger, { time }: Line): string =>
  `The log of ${name} (${duration(now - time)} ago)`;

/** The last error that was logged of an object since the delete, and any later wait. */
export async function logged(inquiry: Inquiry, entry: Entry, logger: Logger): Promise<Report[]> {
  const reports: Report[] = [];
  for (const line of await linesSince(inquiry, entry, logger)) {
    const remark = isAbout(line.text, entry) && remarkIn(line.text);
    if (!remark || (reports.length && !remark.isError)) continue;
    const text = sentence(headingOf(inquiry, logger, line), remark.quote);
    reports.unshift({ text, time: line.time, by: [], trouble: remark.isError });
    if (remark.isError) break;
  }
  return reports;
}

/**
 * The last error since the delete that has the object's name or one of these `ids`, or else the last
 * about no object. It may be about something else, so it is only evidence, and decides nothing.
 */
export async function nearestError(
  inquiry: Inquiry,
  entry: Entry,
  logger: Logger,
  ids: string[] = [],
): Promise<string[]> {
  const lines = await linesSince(inquiry, entry, logger);
  const errorWhere = (test: (text: string) => boolean): Line | undefined =>
    lines.find(({ text }) => test(text) && remarkIn(text)?.isError);
  const named = errorWhere((text) =>
    mayBeAbout(text, entry) || [entry.uid, ...ids].some((id) => text.includes(id))
  );
  const line = named ?? errorWhere(isGeneral);
  if (!line) return [];
  const doubt = named ? "" : ", not on this object by name";
  return [sentence(headingOf(inquiry, logger, line) + doubt, remarkIn(line.text)!.quote)];
}
