import { Buffer } from "node:buffer";
import { once } from "node:events";
import http from "node:http";

const PAGE = `<!doctype html><script type="module" src="/suite.js"></script>`;

async function forward(plane, request, body, response) {
  const gone = new AbortController();
  response.on("close", () => gone.abort());
  const { host: _host, connection: _hop, ...headers } = request.headers;
  // `fetch` would unpack a large list, and leave the header that says it is packed.
  headers["accept-encoding"] = "identity";
  const answer = await plane.fetch(plane.server + request.url, {
    method: request.method,
    headers,
    body: body.length ? body : undefined,
    redirect: "manual",
    signal: gone.signal,
  });
  response.writeHead(answer.status, Object.fromEntries(answer.headers)).flushHeaders();
  for await (const chunk of answer.body ?? []) response.write(chunk);
  response.end();
}

/**
 * A plain HTTP server on loopback, in front of a control plane, for runtimes that cannot trust a
 * private authority. It also serves a page that runs `script`, and takes the suite's `report`.
 * Under `/cut` it closes the connection of each write without an answer, and lists them in `cuts`.
 */
export async function startGateway(plane) {
  const report = Promise.withResolvers();
  const gateway = { script: "", report: report.promise, cuts: [] };

  async function handle(request, response) {
    const body = Buffer.concat(await Array.fromAsync(request));
    const send = (type, text, more) =>
      response.writeHead(200, { "content-type": type, ...more }).end(text);
    if (request.url === "/suite.html") {
      // A strict policy, under which `eval` fails.
      send("text/html", PAGE, { "content-security-policy": "default-src 'self'" });
    } else if (request.url === "/suite.js") {
      send("text/javascript", gateway.script);
    } else if (request.url === "/report") {
      response.end(() => report.resolve(JSON.parse(body.toString())));
    } else if (!request.url.startsWith("/cut/")) {
      await forward(plane, request, body, response);
    } else if (request.method === "GET") {
      send("application/json", "{}");
    } else {
      gateway.cuts.push(request.method);
      request.socket.destroy();
    }
  }

  const server = http.createServer((request, response) => {
    handle(request, response).catch(() => request.socket.destroy());
  });
  // Closing an idle connection could race with the request that reuses it.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(gateway, {
    url: `http://127.0.0.1:${server.address().port}`,
    stop() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  });
}
