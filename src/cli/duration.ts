import { refuse, show } from "../base/check.ts";

const UNIT_MS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  "\u00b5s": 1e-3,
  "\u03bcs": 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
};
const PART = new RegExp(`(\\d+(?:\\.\\d*)?|\\.\\d+)(${Object.keys(UNIT_MS).join("|")})`, "gy");

/** The milliseconds of a duration as kubectl takes it: `1h30m`, or bare seconds. Days are allowed. */
export function parseDuration(flag: string, text: string): number {
  if (/^\d+$/.test(text)) return Number(text) * 1000;
  const parts = [...text.matchAll(PART)];
  if (!parts.length || parts.map(([part]) => part).join("") !== text) {
    refuse(`--${flag} must be a duration such as 30s, 5m or 1h30m, not ${show(text)}`);
  }
  return parts.reduce((sum, [, count, unit]) => sum + Number(count) * UNIT_MS[unit], 0);
}
