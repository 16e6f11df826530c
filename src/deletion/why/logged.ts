// What a controller has logged. Many say nowhere else why their cleanup fails.
import { KubeError } from "../../base/errors.ts";
import { Pod } from "../../kinds/mod.ts";
import { pathOf } from "../../wire/paths.ts";
import { duration, type Entry } from "../entry.ts";
import { containersOf } from "../pods.ts";
import type { Survey } from "../survey.ts";
import type { Report } from "./evidence.ts";
import { deletedAt, type Inquiry } from "./inquiry.ts";
import { hasId, isAbout, isGeneral, mayBeAbout, plain, remarkIn } from "./log_lines.ts";
import { sentence } from "./status.ts";

/** Of one program, and the number of programs. */
const MOST_LOGS = 12;
const TAIL = { timestamps: true, tailLines: 5000, limitBytes: 8_000_000 };
/** A kubelet that is out of reach must not hold up the answer. */
const PATIENCE_MS = 5000;

/** A program whose log may tell. Any of its replicas may be the leader. */
export interface Logger {
  name: string;
  pods: Pod[];
}

/** A line that tells of an error or a wait. */
interface Line {
  time: number;
  text: string;
  quote: string;
  isError: boolean;
  isGeneral: boolean;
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
      containersOf(pod)
        .filter(({ state, lastState }) =>
          previous ? lastState?.terminated : state?.running ?? state?.terminated?.exitCode
        )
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
    return log.split("\n").flatMap((line) => {
      const [stamp] = line.split(" ", 1);
      const [time, text] = [Date.parse(stamp), plain(line.slice(stamp.length + 1))];
      const remark = time && remarkIn(text);
      return remark ? [{ time, text, ...remark, isGeneral: isGeneral(text) }] : [];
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
    const read = await survey.once("programs read", () => Promise.resolve({ count: 0 }));
    const runs = runsOf(pods);
    if (!runs.length || ++read.count > MOST_LOGS) return [];
    const tails = runs.slice(0, MOST_LOGS).map((run) => tailOf(survey, run));
    return (await Promise.all(tails)).flat().reverse()
      .sort((a, b) => b.time - a.time);
  });
  const since = deletedAt(entry);
  return lines.filter(({ time }) => time >= since);
}

const told = ({ now }: Inquiry, { name }: Logger, { time, quote }: Line, doubt = ""): string =>
  sentence(`The log of ${name} (${duration(now - time)} ago)${doubt}`, quote);

/** The last error that was logged of an object since the delete, and any later wait. */
export async function logged(inquiry: Inquiry, entry: Entry, logger: Logger): Promise<Report[]> {
  const reports: Report[] = [];
  for (const line of await linesSince(inquiry, entry, logger)) {
    if ((reports.length && !line.isError) || !isAbout(line.text, entry)) continue;
    reports.unshift({
      text: told(inquiry, logger, line),
      time: line.time,
      by: [],
      trouble: line.isError,
    });
    if (line.isError) break;
  }
  return reports;
}

/** The last error since the delete that has the object's name or one of these `ids`. */
export async function namedError(
  inquiry: Inquiry,
  entry: Entry,
  logger: Logger,
  ids: string[] = [],
): Promise<string | undefined> {
  const line = (await linesSince(inquiry, entry, logger)).find(({ text, isError }) =>
    isError &&
    (isAbout(text, entry) || mayBeAbout(text, entry) ||
      [entry.uid, ...ids].some((id) => hasId(text, id)))
  );
  return line && told(inquiry, logger, line);
}

/** The last error about no object. It may be about something else, so it decides nothing. */
export async function generalError(
  inquiry: Inquiry,
  entry: Entry,
  logger: Logger,
): Promise<string | undefined> {
  const line = (await linesSince(inquiry, entry, logger)).find(({ isError, isGeneral }) =>
    isError && isGeneral
  );
  return line && told(inquiry, logger, line, ", not on this object by name");
}
