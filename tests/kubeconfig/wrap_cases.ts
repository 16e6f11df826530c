import { assertEquals, assertMatch } from "@std/assert";

/** `wrapFetch` and the client's other options, through connect() and a private authority. */
export const WRAP_CASES = {
  async "a wrapper sees each attempt, and gets a real Response with real Headers"(lab) {
    let count = 0;
    await lab.setUp({ handle: (_, response) => !count++ && response.writeHead(503).end("busy") });
    const statuses = await lab.run(async ({ assertEquals, connect, ConfigMap }) => {
      const statuses = [];
      const own = (type, name, object) =>
        Object.getOwnPropertyDescriptor(type.prototype, name).get.call(object);
      const wrapFetch = (next) => async (url, init) => {
        const response = await next(url, init);
        statuses.push(own(Response, "status", response));
        assertEquals(Headers.prototype.has.call(response.headers, "date"), true);
        assertEquals(own(ReadableStream, "locked", response.body), false);
        assertEquals(response.url, url);
        await Response.prototype.clone.call(response).text();
        return new Response(response.body, response);
      };
      const kube = await connect({ wrapFetch });
      assertEquals((await kube.api(ConfigMap).get("who")).metadata.name, "who");
      for (const client of [kube, await connect()]) {
        for (const buffer of [false, true]) {
          const response = await client.request("/who", { buffer });
          assertEquals(Headers.prototype.has.call(response.headers, "date"), true);
          assertEquals((await Response.prototype.json.call(response)).kind, "ConfigMap");
        }
      }
      return statuses;
    });
    assertEquals(statuses, [503, 200, 200, 200]);
  },

  async "next takes a URL, a Request, and headers in any form"(lab) {
    const seen = [];
    await lab.setUp({
      async handle(request) {
        const { authorization, "x-trace": trace, "content-type": type } = request.headers;
        const { metadata } = JSON.parse((await Array.fromAsync(request)).join(""));
        seen.push([request.method, authorization, trace, type, metadata.name]);
      },
    });
    await lab.run(async ({ connect, ConfigMap }) => {
      for (
        const call of [
          (next, url, init, headers) => next(url, { ...init, headers }),
          (next, url, init, headers) => next(new URL(url), { ...init, headers: [...headers] }),
          (next, url, init, headers) => next(new Request(url, { ...init, headers })),
          (next, url, init) =>
            next(url, { ...init, method: "post", headers: { ...init.headers, "X-Trace": "1" } }),
        ]
      ) {
        const wrapFetch = (next) => (url, init) =>
          call(next, url, init, new Headers({ ...init.headers, "x-trace": "1" }));
        await (await connect({ wrapFetch })).api(ConfigMap).create({ metadata: { name: "who" } });
      }
    });
    assertEquals(
      seen,
      Array(4).fill(["POST", "Bearer secret-token", "1", "application/json", "who"]),
    );
  },

  async "next refuses another origin, and the wrapper never holds the kubeconfig's token"(lab) {
    const [other, own] = [await lab.serve(), await lab.setUp()];
    const { errors, held } = await lab.run(async ({ connect, ConfigMap, failure }, urls) => {
      const [errors, inits] = [[], []];
      for (const url of urls) {
        const kube = await connect({ wrapFetch: (next) => (_, init) => next(url, init) });
        errors.push(await failure(kube.api(ConfigMap).get("who")));
      }
      const wrapFetch = (next) => (url, init) => inits.push(init) && next(url, init);
      await (await connect({ wrapFetch })).api(ConfigMap).get("who");
      return { errors, held: JSON.stringify(inits) };
    }, {
      arg: [
        other.url,
        own.url.replace("https", "http"),
        `${own.url}@127.0.0.1:${other.port}`,
        "/a",
      ],
    });
    for (const { name, message } of errors) {
      assertMatch(`${name} ${message}`, /^UsageError .*credentials, so only to https:/);
    }
    assertEquals([other.connections.length, own.requests.length], [0, 1]);
    assertEquals(held.includes("secret-"), false);
  },

  async "the token is taken out of an error page though a wrapper copies the headers"(lab) {
    await lab.setUp({
      handle: ({ url, headers }, response) =>
        response.writeHead(+url.slice(-3)).end(`You sent ${headers.authorization}`),
    });
    const errors = await lab.run(async ({ connect, ConfigMap, failure }) => {
      const wrapFetch = (next) => (url, init) =>
        next(url, { ...init, headers: new Headers(init.headers) });
      const api = (await connect({ wrapFetch })).api(ConfigMap);
      return [await failure(api.get("403")), await failure(api.get("200"))];
    });
    for (const { message, logged } of errors) {
      assertMatch(message, /You sent Bearer \[redacted\]/);
      assertEquals(logged.includes("secret-"), false);
    }
  },

  async "fieldValidation reaches each write"(lab) {
    const urls = [];
    await lab.setUp({ handle: ({ url }) => void urls.push(url) });
    await lab.run(async ({ connect, ConfigMap }) => {
      const kube = await connect({ fieldValidation: "Strict" });
      await kube.api(ConfigMap).create({ metadata: { name: "who" } });
    });
    assertMatch(urls[0], /\?fieldValidation=Strict$/);
  },
};
