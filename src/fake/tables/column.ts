import type { Loose } from "../values.ts";

/** One column of what `kubectl get` prints. */
export interface Column {
  name: string;
  /** `now` is the cluster's time. */
  cell(object: Loose, now: number): unknown;
  /** Above 0, only `-o wide` shows it. */
  priority?: number;
  /** The default is `string`. */
  type?: string;
}

export const NONE = "<none>";

export const column = (name: string, cell: Column["cell"]): Column => ({ name, cell });

export const wide = (name: string, cell: Column["cell"]): Column => ({ name, cell, priority: 1 });

export function count(name: string, cell: Column["cell"]): Column {
  return { name, type: "integer", cell: (object, now) => cell(object, now) ?? 0 };
}

export const listed = (items: unknown[] = []): string => items.join(",") || NONE;

export const pairs = (labels: Loose = {}): string[] =>
  Object.keys(labels).sort().map((key) => `${key}=${labels[key]}`);

export const isTrue = ({ status }: Loose, type: string): boolean =>
  !!status?.conditions?.some((it: Loose) => it.type === type && it.status === "True");

const SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, y: 365 * 86_400 };
type Unit = keyof typeof SECONDS;

/** Below each limit, the units that a duration is written in. */
const PRECISIONS: [limit: number, Unit, Unit?][] = [
  [2 * SECONDS.m, "s"],
  [10 * SECONDS.m, "m", "s"],
  [3 * SECONDS.h, "m"],
  [8 * SECONDS.h, "h", "m"],
  [2 * SECONDS.d, "h"],
  [8 * SECONDS.d, "d", "h"],
  [2 * SECONDS.y, "d"],
  [8 * SECONDS.y, "y", "d"],
  [Infinity, "y"],
];

/** The time from a timestamp until `now`, such as `5m3s`. */
export function since(time: string | null | undefined, now: number): string {
  if (!time) return "<unknown>";
  const seconds = Math.trunc((now - Date.parse(time)) / 1000);
  if (!(seconds >= -1)) return "<invalid>";
  if (seconds < 0) return "0s";
  const [, large, small] = PRECISIONS.find(([limit]) => seconds < limit)!;
  const rest = small && Math.floor(seconds % SECONDS[large] / SECONDS[small]);
  return `${Math.floor(seconds / SECONDS[large])}${large}${rest ? `${rest}${small}` : ""}`;
}

export const NAME: Column = column("Name", ({ metadata }) => metadata.name);
export const AGE: Column = column("Age", (it, now) => since(it.metadata.creationTimestamp, now));
