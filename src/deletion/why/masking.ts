// Keeps the credentials that errors most often repeat out of a quote from a log.

const LONGEST = 1000;
/** A dump of an object or a request, and all after it. */
const DUMP = /(\{|\bmap\[).*/s;
const PASSWORD = "pass(?:word|wd)?|pwd";
const KEY = "token|(?:api|secret|access|account).?key|client.?secret|sig(?:nature)?";
const QUOTE = /\\?["']/.source;

/** What comes right before a credential. */
const LEADS = [
  `(?:${PASSWORD}|${KEY}|_secret) ?= ?`,
  `(?:${PASSWORD}|${KEY})${QUOTE}[:,] ?`,
  `(?:${PASSWORD}): ?|--password |password (?=${QUOTE})`,
  // In "no token: connection refused", prose follows.
  `(?:${KEY}): ?(?![a-z]+(?:[\\s:,=]|$)| )`,
  // The name of a Secret is no secret.
  `secret=(?!"?[a-z\\d./-]+(?![^\\s",]))`,
  `Authorization: (?:\\w+ )?|Bearer |'Basic `,
];

/** The first group is what stays. */
const CREDENTIALS = [
  /(:\/\/)[^\s"]+(?=@)/g,
  /(^|[\s"])[^\s"]+(?=@tcp\()/g,
  new RegExp(`(${LEADS.join("|")})(?:\\\\?"[^"]*"|'[^']*'|(?!\\{|map\\[)[^\\s&]+)`, "gi"),
  // Names of objects and clouds' ids are of one case, and tokens of both.
  /()\b(?=\w*[a-z])(?=\w*[A-Z])(?=\w*\d)\w{24,}/g,
];

/** The start of a text, up to any dump. A word that the cut would split goes whole. */
export function masked(text: string): string {
  const start = text.length > LONGEST ? text.slice(0, text.lastIndexOf(" ", LONGEST) + 1) : text;
  return CREDENTIALS.reduce((left, form) => left.replace(form, "$1***"), start)
    .replace(DUMP, "...").trim();
}
