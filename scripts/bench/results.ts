import type { Name } from "./contenders.ts";

/** One measure, with each client's samples. */
export interface Row {
  title: string;
  unit: string;
  samples: Partial<Record<Name, number[]>>;
  /** Whether to show each figure as a multiple of raw `fetch`'s too. */
  relative?: boolean;
}

export const LABELS: Record<Name, string> = {
  raw: "raw fetch",
  kubefetch: "kubefetch",
  connect: "with `connect()`",
  official: "official",
  fluent: "fluent",
};

/** The rows of a run, in the order of their first sample. */
export class Results {
  readonly rows: Row[] = [];

  add(row: Omit<Row, "samples">, name: Name, sample: number): void {
    let found = this.rows.find(({ title }) => title === row.title);
    if (!found) this.rows.push(found = { ...row, samples: {} });
    (found.samples[name] ??= []).push(sample);
  }
}

export function median(samples: number[]): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** A count as it is, and any other number to three significant digits. */
export function figure(value: number): string {
  return (Number.isInteger(value) ? value : Number(value.toPrecision(3))).toLocaleString("en");
}

function cell({ samples, relative }: Row, name: Name): string {
  const own = samples[name];
  if (!own) return "";
  const middle = median(own);
  const half = (Math.max(...own) - Math.min(...own)) / 2;
  const text = figure(middle) +
    (own.length > 1 && middle ? ` ±${Math.round(half / middle * 100)}%` : "");
  if (!relative || name === "raw" || !samples.raw) return text;
  return `${text}, ${(middle / median(samples.raw)).toFixed(2)}×`;
}

/** A Markdown table of medians, each with half the range of its samples. */
export function table(rows: Row[]): string {
  const names = Object.keys(LABELS) as Name[];
  return [
    ["", ...Object.values(LABELS)],
    ["---", ...names.map(() => "---")],
    ...rows.map((
      row,
    ) => [row.title + (row.unit && ` (${row.unit})`), ...names.map((name) => cell(row, name))]),
  ].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
