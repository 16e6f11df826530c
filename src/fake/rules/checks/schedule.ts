// The syntax of a CronJob's schedule.

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const DAYS = "sun mon tue wed thu fri sat".split(" ");
/** For each of the five fields: the least value, the greatest, and names from the least on. */
const FIELDS: [number, number, string[]?][] = [[0, 59], [0, 23], [1, 31], [1, 12, MONTHS], [
  0,
  6,
  DAYS,
]];
const DESCRIPTOR =
  /^@(yearly|annually|monthly|weekly|daily|midnight|hourly|every [-+]?(0|([\d.]+([nuµm]?s|m|h))+))$/;

function fits(range: string, [least, most, names = []]: typeof FIELDS[number]): boolean {
  const match = /^(?:[*?](?:-[^/]*)?|(\w+)(?:-(\w+))?)(?:\/0*[1-9]\d*)?$/.exec(range.toLowerCase());
  if (!match?.[1]) return !!match;
  const [from, to] = [match[1], match[2] ?? match[1]]
    .map((it) => names.includes(it) ? least + names.indexOf(it) : Number(it));
  return least <= from && from <= to && to <= most;
}

export function scheduleFault(schedule: string): string | undefined {
  if (schedule.includes("TZ")) {
    return "cannot use TZ or CRON_TZ in schedule, use timeZone field instead";
  }
  if (schedule.startsWith("@")) {
    return DESCRIPTOR.test(schedule) ? undefined : "unrecognized descriptor";
  }
  const fields = schedule.trim().split(/\s+/);
  if (fields.length !== 5) return `expected exactly 5 fields, found ${fields.length}`;
  const bad = fields.find((field, i) => field.split(",").some((it) => it && !fits(it, FIELDS[i])));
  return bad && `"${bad}" is malformed or out of range`;
}

export function timeZoneFault(timeZone: string): string | undefined {
  try {
    // JavaScript takes an offset for a zone, and the server does not.
    if (/^[a-z]/i.test(timeZone) && new Intl.DateTimeFormat("en", { timeZone })) return undefined;
  } catch { /* It is unknown. */ }
  return `unknown time zone ${timeZone}`;
}
