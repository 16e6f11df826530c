import { refuse } from "../base/check.ts";
import { headerRecord } from "../client/internal.ts";
import type { Fetch } from "../client/mod.ts";
import { realOf } from "../transport/mod.ts";

/** What a `Request` holds, with its body read, so that it can be sent again after a 401. */
async function settingsOf(request: Request): Promise<RequestInit> {
  const { method, headers, signal, redirect } = request;
  const body = request.body && new Uint8Array(await request.arrayBuffer());
  return { method, headers, body, signal, redirect };
}

/**
 * The `next` that a user's `wrapFetch` gets. It takes what `fetch` takes and gives a real
 * `Response`, neither of which the client alone needs. The kubeconfig's credentials go with each
 * request, so it refuses any origin but the server's.
 */
export function forWrapper(next: Fetch, server: URL): Fetch {
  return async (input: string | URL | Request, given?: RequestInit) => {
    const isRequest = input instanceof Request;
    const url = isRequest ? input.url : String(input);
    if (originOf(url) !== server.origin) {
      refuse(`wrapFetch: next sends the kubeconfig's credentials, so only to ${server.origin}`);
    }
    const init = isRequest ? { ...await settingsOf(input), ...given } : { ...given };
    const method = init.method?.toUpperCase() ?? "GET";
    return realOf(await next(url, { ...init, method, headers: headerRecord(init.headers) }));
  };
}

function originOf(url: string): string | undefined {
  try {
    return new URL(url).origin;
  } catch {
    return undefined;
  }
}
