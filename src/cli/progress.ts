import { printable } from "./text.ts";

/** A quick answer shows no progress at all. */
const QUIET_MS = 500;
const REDRAW_MS = 100;
const ERASE = "\r\x1b[K";

/** One line on a terminal that says how far a scan is. */
export interface Progress {
  show(text: string): void;
  /** Erases the line, as is needed before anything else is printed. */
  clear(): void;
}

/**
 * Draws on a terminal of this width, and nowhere if there is none. It has no timer: it draws only
 * when told of an answer, and so never over a login plugin's prompt.
 */
export function createProgress(write: (text: string) => void, columns?: number): Progress {
  let dueAt: number | undefined;
  let isShown = false;
  return {
    show(text) {
      const now = performance.now();
      dueAt ??= now + QUIET_MS;
      if (!columns || now < dueAt) return;
      dueAt = now + REDRAW_MS;
      isShown = true;
      // A line that wraps cannot be erased.
      write(ERASE + printable(text).slice(0, columns - 1));
    },
    clear() {
      if (isShown) write(ERASE);
      isShown = false;
    },
  };
}
