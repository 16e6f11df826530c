// The server's rules for names and labels. Each gives what is wrong with a text, if anything.

type NameRule = (text: string) => string | undefined;

const LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const ALPHANUMERIC = "must start and end with an alphanumeric character";

function rule(maxLength: number, pattern: string, words: string): NameRule {
  const whole = new RegExp(`^${pattern}$`);
  return (text) => {
    if (text.length > maxLength) return `must be no more than ${maxLength} characters`;
    return whole.test(text) ? undefined : `${words} (regex used for validation is '${pattern}')`;
  };
}

/** The rules for `metadata.name`, of which each kind has one. */
export const NAME_RULES: Record<"subdomain" | "label" | "rfc1035" | "segment", NameRule> = {
  subdomain: rule(
    253,
    `${LABEL}(\\.${LABEL})*`,
    "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, " +
      `'-' or '.', and ${ALPHANUMERIC}`,
  ),
  label: rule(
    63,
    LABEL,
    "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', " +
      `and ${ALPHANUMERIC}`,
  ),
  rfc1035: rule(
    63,
    "[a-z]([-a-z0-9]*[a-z0-9])?",
    "a DNS-1035 label must consist of lower case alphanumeric characters or '-', " +
      "start with an alphabetic character, and end with an alphanumeric character",
  ),
  segment(text) {
    if (text === "." || text === "..") return `may not be '${text}'`;
    const sign = /[/%]/.exec(text);
    return sign ? `may not contain '${sign[0]}'` : undefined;
  },
};

const word = rule(
  63,
  "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]",
  `must consist of alphanumeric characters, '-', '_' or '.', and ${ALPHANUMERIC}`,
);

/** For the key of a label or an annotation, and for a finalizer. */
export function qualifiedNameFault(text: string): string | undefined {
  const slash = text.indexOf("/");
  const prefix = slash >= 0 && NAME_RULES.subdomain(text.slice(0, slash));
  const name = word(text.slice(slash + 1));
  return prefix ? `prefix part ${prefix}` : name && `name part ${name}`;
}

/** For the value of a label. */
export function labelValueFault(text: string): string | undefined {
  const fault = text ? word(text) : undefined;
  return fault && `a valid label ${fault}`;
}
