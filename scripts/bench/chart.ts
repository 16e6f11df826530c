import type { Name } from "./contenders.ts";
import { figure, LABELS, median, type Row } from "./results.ts";

const COLOURS: Record<Name, string> = {
  raw: "#9aa0a6",
  kubefetch: "#1a73e8",
  connect: "#6ea8f5",
  official: "#d9822b",
  fluent: "#e6b57e",
};

const [PANEL_WIDTH, PANEL_HEIGHT, LABEL_WIDTH, BAR_WIDTH, BAR_STEP] = [420, 140, 105, 240, 20];

function panel({ title, unit, samples }: Row, index: number): string {
  const bars = (Object.keys(LABELS) as Name[]).filter((name) => samples[name])
    .map((name) => ({ name, value: median(samples[name]!) }));
  const longest = Math.max(...bars.map(({ value }) => value));
  const drawn = bars.map(({ name, value }, position) => {
    const [y, width] = [
      28 + position * BAR_STEP,
      Math.max(Math.round(value / longest * BAR_WIDTH), 1),
    ];
    return `<text y="${y + 12}">${LABELS[name].replaceAll("`", "")}</text>` +
      `<rect x="${LABEL_WIDTH}" y="${y}" width="${width}" height="15" fill="${COLOURS[name]}"/>` +
      `<text x="${LABEL_WIDTH + width + 6}" y="${y + 12}">${figure(value)}</text>`;
  });
  const [x, y] = [16 + index % 2 * PANEL_WIDTH, 8 + (index >> 1) * PANEL_HEIGHT];
  const heading = `<text y="18" font-weight="bold">${title.replaceAll("`", "")} (${unit})</text>`;
  return [`<g transform="translate(${x} ${y})">`, heading, ...drawn, "</g>"].join("\n");
}

/** An SVG with a bar chart for each row. */
export function chart(rows: Row[]): string {
  const size = `width="${2 * PANEL_WIDTH}" height="${
    Math.ceil(rows.length / 2) * PANEL_HEIGHT + 8
  }"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12">`,
    `<rect ${size} fill="#fff"/>`,
    ...rows.map(panel),
    "</svg>\n",
  ].join("\n");
}
