import type { Fetch } from "../client/mod.ts";
import type { Route } from "./dial.ts";
import type { Identity, IdentitySource } from "./identity.ts";
import type { HeaderLists } from "./impersonation.ts";
import { responseOf } from "./response.ts";
import { createTransport, isStream, type Message, type Reply } from "./transport.ts";

/** All that a kubeconfig says of how to talk to a server. */
export interface Settings {
  route: Route;
  authority: () => string | undefined;
  identity: IdentitySource;
  impersonation: HeaderLists;
  compress: boolean;
}

/** A request as the client hands it over. */
export interface Request extends Omit<Message, "path" | "headers"> {
  headers: Record<string, string>;
}

/** Sends a request with the kubeconfig's credentials. */
export type Session = (url: string, request: Request) => Promise<Reply>;

/** Makes a session. After a 401 it sends the request once more, if the credentials have changed. */
export function createSession({ route, authority, identity, impersonation }: Settings): Session {
  const transport = createTransport(route);
  return async (url, request) => {
    const { headers, body, signal } = request;
    const { pathname, search } = new URL(url);
    const hasOwnLogin = "authorization" in headers;
    const send = ({ authorization, cert, key }: Identity): Promise<Reply> => {
      // Set on the client's own record, where it looks for what to redact from an error page.
      if (authorization && !hasOwnLogin) headers.authorization = authorization;
      const all = {
        "user-agent": "kubefetch",
        ...!("impersonate-user" in headers) && impersonation,
        ...headers,
      };
      return transport({ ...request, path: pathname + search, headers: all }, {
        ca: authority(),
        cert,
        key,
      });
    };
    const first = await identity(signal);
    const reply = await send(first);
    if (reply.incoming.statusCode !== 401 || hasOwnLogin) return reply;
    let second: Identity;
    try {
      second = await identity(signal, first);
    } catch (error) {
      reply.incoming.destroy();
      throw error;
    }
    const isSame = second.authorization === first.authorization && second.cert === first.cert;
    if (isSame || isStream(body)) return reply;
    reply.incoming.destroy();
    return send(second);
  };
}

/** A session as the client's `fetch`. */
export function fetchOver(session: Session, compress: boolean): Fetch {
  return async (url, init) => {
    const headers = init.headers as Record<string, string>;
    const signal = init.signal ?? undefined;
    let body = (init.body ?? undefined) as Message["body"];
    if (typeof body === "object" && !(body instanceof Uint8Array) && !isStream(body)) {
      const encoded = new Response(body);
      const type = encoded.headers.get("content-type");
      if (type) headers["content-type"] ??= type;
      body = new Uint8Array(await encoded.arrayBuffer());
    }
    if (compress && init.method !== "HEAD") headers["accept-encoding"] ??= "gzip";
    const { incoming } = await session(url, {
      method: init.method ?? "GET",
      headers,
      body,
      signal,
    });
    return responseOf(incoming, url, signal);
  };
}
