import { printable } from "./text.ts";

const [BOLD, DIM, YELLOW, CYAN] = [1, 2, 33, 36];

function painted(style: number | undefined, text: string): string {
  return style && text ? `\x1b[${style}m${text}\x1b[0m` : text;
}

function styleOf(tree: string, text: string): number | undefined {
  if (!tree) return BOLD;
  if (text.startsWith("→ ")) return YELLOW;
  if (/^(kubectl|printf) /.test(text)) return CYAN;
  return text.startsWith("… ") ? DIM : undefined;
}

/**
 * Lines as the text for a terminal, with headings, advice and commands set off. Colour goes by the
 * shape of a line and comes after escaping, so these are the only escape sequences.
 */
export function coloured(lines: string[]): string {
  return lines.map((line) => {
    const [, tree, text] = /^([ │├└─]*)(.*)$/s.exec(printable(line))!;
    return `${painted(tree.trim() ? DIM : undefined, tree)}${painted(styleOf(tree, text), text)}\n`;
  }).join("");
}
