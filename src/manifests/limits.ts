/** The limit on a wait, where the caller gives none. */
export const DEFAULT_TIMEOUT_MS = 300_000;

/** How many reads or deletes are under way at a time. */
export const WIDTH = 8;
