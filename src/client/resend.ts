const RUNTIME = globalThis.navigator?.userAgent ?? "";

/**
 * Keeps this runtime's own `fetch` from silently sending a write again when a reused connection
 * closes unanswered: the copy could hit a successor. Chromium offers no way to.
 */
export function preventResend(init: RequestInit, ownQuery: boolean): void {
  const body = init.body ?? "";
  // Deno repeats any request whose body it can copy.
  if (RUNTIME.startsWith("Deno") && typeof body === "string") init.body = new Blob([body]);
  if (init.method !== "DELETE") return;
  if (RUNTIME.startsWith("Bun")) init.keepalive = false;
  // workerd repeats one that has no body. A body would cancel the options in a caller's query.
  if (RUNTIME.startsWith("Cloudflare") && ownQuery && !body) {
    init.body = '{"apiVersion":"v1","kind":"DeleteOptions"}';
    (init.headers as Record<string, string>)["content-type"] = "application/json";
  }
}
