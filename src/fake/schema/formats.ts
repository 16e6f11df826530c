// The formats of strings that the server checks in a custom object. It ignores any other.

const isIpv4 = (text: string): boolean =>
  /^\d{1,3}(\.\d{1,3}){3}$/.test(text) && text.split(".").every((part) => Number(part) < 256);

function isIpv6(text: string): boolean {
  const halves = text.replace(/(?<=:)[\d.]+$/, (end) => isIpv4(end) ? "0:0" : end).split("::");
  const groups = halves.filter(Boolean).flatMap((half) => half.split(":"));
  const fits = halves.length === 1 ? groups.length === 8 : halves.length === 2 && groups.length < 8;
  return fits && groups.every((group) => /^[\da-f]{1,4}$/i.test(group));
}

export function isIp(text: string): boolean {
  return isIpv4(text) || isIpv6(text);
}

export function isCidr(text: string): boolean {
  const [, address = "", bits] = /^(.*)\/(\d+)$/.exec(text) ?? [];
  return isIp(address) && Number(bits) <= (isIpv4(address) ? 32 : 128);
}

function isDate(text: string): boolean {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN;
  // JavaScript rolls 30 February over into March.
  return !isNaN(time) && new Date(time).toISOString().startsWith(text);
}

const matching = (pattern: RegExp) => (text: string): boolean => pattern.test(text);
const isClock = matching(/^t([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)$/i);

/** By a format's name without its hyphens. Where the server's rule is intricate, these are laxer. */
export const FORMATS: Record<string, (text: string) => boolean> = {
  date: isDate,
  datetime: (text) => isDate(text.slice(0, 10)) && isClock(text.slice(10)),
  duration: matching(/^[+-]?0$|\d\.?\s*(ns|us|µs|ms|[smhdw]|nano|micro|milli)/i),
  byte: matching(/^([A-Za-z\d+/]{4})*([A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/),
  uuid: matching(/^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i),
  ipv4: (text) => isIp(text) && text.includes("."),
  ipv6: isIpv6,
  cidr: isCidr,
  mac: matching(/^[\da-f]{2,4}([:.-][\da-f]{2,4}){2,}$/i),
  email: matching(/.@./),
  hostname: matching(/^[^\s_/:@,.-][^\s_/:@,]*$/),
  uri: matching(/^(\/|[a-z][a-z\d+.-]*:|\*$)/i),
};
