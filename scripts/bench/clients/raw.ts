// The limit: the requests that kubefetch sends, with no check, timeout or retry.
import { namespace, server, type Subject, token } from "./subject.ts";

const base = `${server}/api/v1/namespaces/${namespace}`;
const headers = { accept: "application/json", authorization: `Bearer ${token}` };

export const subject: Subject = {
  async remove(name, options) {
    const propagationPolicy = "Background";
    const url = `${base}/configmaps/${name}`;
    const response = options
      ? await fetch(`${url}?propagationPolicy=${propagationPolicy}`, {
        method: "DELETE",
        headers: { ...headers, "content-type": "application/json" },
        body: JSON.stringify({ apiVersion: "v1", kind: "DeleteOptions", propagationPolicy }),
      })
      : await fetch(url, { method: "DELETE", headers });
    return await response.json();
  },

  async list() {
    const items: unknown[] = [];
    let next = "";
    do {
      const url = `${base}/pods?limit=500${next && `&continue=${next}`}`;
      const page = await (await fetch(url, { headers })).json();
      items.push(...page.items);
      next = page.metadata.continue;
    } while (next);
    return items;
  },

  async cache() {
    const items = await subject.list();
    return () => items.length;
  },

  async watch(onEvent) {
    const query = "watch=true&allowWatchBookmarks=true&timeoutSeconds=240";
    const { body } = await fetch(`${base}/pods?${query}`, { headers });
    const decoder = new TextDecoder();
    let rest = "";
    for await (const chunk of body!) {
      const lines = (rest + decoder.decode(chunk, { stream: true })).split("\n");
      rest = lines.pop()!;
      for (const line of lines) if (JSON.parse(line).type !== "BOOKMARK") onEvent();
    }
  },
};
