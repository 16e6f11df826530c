// Servers on loopback that stand in the control plane's place, with its certificate.
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import type { ControlPlane } from "../control_plane/mod.ts";
import type { Target } from "./contenders.ts";

/** A server that stops when it is disposed of. */
export type StandIn = Target & Disposable;

function targetAt(plane: ControlPlane, port: number): Target {
  const server = `https://127.0.0.1:${port}`;
  const kubeconfig = join(plane.dir, `kubeconfig-${port}`);
  const text = Deno.readTextFileSync(plane.kubeconfig).replace(plane.server, server);
  Deno.writeTextFileSync(kubeconfig, text);
  return { server, kubeconfig, token: plane.token, caFile: plane.caFile };
}

/** Serves a mock, by HTTP/2 and HTTP/1.1 as a real server does. */
export function serveMock(plane: ControlPlane, handler: Deno.ServeHandler): StandIn {
  const [cert, key] = ["server.crt", "server.key"].map((name) =>
    Deno.readTextFileSync(join(plane.dir, name))
  );
  const stop = new AbortController();
  const where = { hostname: "127.0.0.1", port: 0, cert, key, signal: stop.signal };
  const { addr } = Deno.serve({ ...where, onListen() {} }, handler);
  return { ...targetAt(plane, addr.port), [Symbol.dispose]: () => stop.abort() };
}

/** Passes connections on to the control plane, and counts them. */
export async function startRelay(plane: ControlPlane): Promise<StandIn & { opened(): number }> {
  let opened = 0;
  const relay = createServer({ noDelay: true }, (near) => {
    opened++;
    const far = connect(Number(new URL(plane.server).port), "127.0.0.1").setNoDelay(true);
    for (const [from, to] of [[near, far], [far, near]]) {
      from.on("error", () => {}).on("close", () => to.destroy()).pipe(to);
    }
  });
  await once(relay.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }), "listening");
  return {
    ...targetAt(plane, (relay.address() as AddressInfo).port),
    opened: () => opened,
    [Symbol.dispose]: () => void relay.close(),
  };
}
