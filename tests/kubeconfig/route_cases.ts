import { assertEquals } from "@std/assert";
import { createPrivateKey } from "node:crypto";
import { certificate } from "../support/pki.ts";
import { assertFails, assertSeen } from "./judged.ts";
import { AUTHORITY, configOf, HAS_IPV6 } from "./lab.ts";
import { startProxy } from "./proxies.ts";

const CA = "certificate-authority-data";
const UNTRUSTED = { name: "NetworkError" };
const signed = (name, options) => certificate(name, { issuer: AUTHORITY, ...options });
const loginOf = ({ cert, key }) => ({
  "client-certificate-data": btoa(cert),
  "client-key-data": btoa(key),
});

/** It leads to loopback, though it is not one of the addresses that always go without a proxy. */
const remote = ({ url }) => ({ server: url.replace("127.0.0.1", "0.0.0.0") });

async function assertUntrusted(lab, setting, how) {
  const { requests } = await lab.setUp(setting);
  await assertFails(lab, /certificate|altnames/i, { ...UNTRUSTED, ...how });
  assertEquals(requests, []);
}

async function behindProxy(lab, { plain, ...proxyOptions } = {}) {
  const server = await lab.serve({ plain });
  const proxy = await startProxy(lab, server.port, proxyOptions);
  const use = (cluster) =>
    lab.write(
      ".kube/config",
      configOf({ cluster: { ...server.cluster, ...cluster }, user: { token: "secret-token" } }),
    );
  return { server, proxy, use };
}

/** TLS, credentials and proxies. */
export const ROUTE_CASES = {
  async "client certificates with EC and RSA keys are sent, in either form of key"(lab) {
    const [ec, rsa] = [signed("ec"), signed("rsa", { keyType: "rsa" })];
    const pkcs8 = { ...ec, key: createPrivateKey(ec.key).export({ type: "pkcs8", format: "pem" }) };
    for (const client of [ec, rsa, pkcs8]) {
      await lab.setUp({ user: loginOf(client) });
      await assertSeen(lab, { certificate: client.name, authorization: null });
    }
  },

  async "a client certificate is sent with its chain"(lab) {
    const issuer = signed("middle", { isAuthority: true });
    const { cert, key } = certificate("jo", { issuer });
    await lab.setUp({ user: loginOf({ cert: cert + issuer.cert, key }) });
    await assertSeen(lab, { certificate: "jo" });
  },

  async "a key that is missing, or is not the certificate's, is an error"(lab) {
    await lab.setUp({ user: loginOf({ ...signed("jo"), key: signed("other").key }) });
    await assertFails(lab, /user "one": the client certificate and key cannot be used/);
    await lab.setUp({ user: loginOf({ ...signed("jo"), key: "" }) });
    await assertFails(lab, /no client-key/);
  },

  async "a server of another authority gets no request, whatever the environment says"(lab) {
    const env = { NODE_TLS_REJECT_UNAUTHORIZED: "0" };
    await assertUntrusted(lab, { cluster: { [CA]: btoa(certificate("other").cert) } }, { env });
    await assertUntrusted(lab, { cluster: { [CA]: undefined } }, { env });
  },

  async "the kubeconfig's authority replaces those of the system"(lab) {
    const file = lab.write("system.crt", AUTHORITY.cert);
    const env = { SSL_CERT_FILE: file, NODE_EXTRA_CA_CERTS: file };
    await lab.setUp({ cluster: { [CA]: undefined } });
    await assertSeen(lab, { cluster: "one" }, { env });
    await assertUntrusted(lab, { cluster: { [CA]: btoa(certificate("other").cert) } }, { env });
  },

  async "a certificate for another name gets no request"(lab) {
    await assertUntrusted(lab, { identity: signed("server", { hosts: ["api.example"] }) });
    await assertUntrusted(lab, { cluster: { "tls-server-name": "api.example" } });
    await assertUntrusted(lab, { cluster: { "tls-server-name": "192.0.2.1" } });
  },

  async "tls-server-name is sent and checked in the place of the host"(lab) {
    const identity = signed("server", { hosts: ["api.example", "192.0.2.1"] });
    await lab.setUp({ identity, cluster: { "tls-server-name": "api.example" } });
    await assertSeen(lab, { serverName: "api.example" });
    await lab.setUp({ identity, cluster: { "tls-server-name": "192.0.2.1" } });
    await assertSeen(lab, { serverName: null });
  },

  async "a server that signed its own certificate may be its own authority, in a bundle"(lab) {
    const identity = certificate("self", { hosts: ["127.0.0.1"] });
    await lab.setUp({ identity, cluster: { [CA]: btoa(AUTHORITY.cert + identity.cert) } });
    await assertSeen(lab, { cluster: "one" });
  },

  async "an intermediate certificate may be the authority"(lab) {
    const issuer = signed("middle", { isAuthority: true });
    const identity = certificate("server", { issuer, hosts: ["127.0.0.1"] });
    await lab.setUp({ identity, cluster: { [CA]: btoa(issuer.cert) } });
    await assertSeen(lab, { cluster: "one" });
  },

  async "insecure-skip-tls-verify skips it, but not beside an authority"(lab) {
    const identity = certificate("stranger", { hosts: ["api.example"] });
    await lab.setUp({
      identity,
      user: loginOf(signed("jo")),
      cluster: { [CA]: undefined, "insecure-skip-tls-verify": true },
    });
    await assertSeen(lab, { certificate: "jo" });
    await lab.setUp({ cluster: { "insecure-skip-tls-verify": true } });
    await assertFails(lab, /both a certificate authority and insecure-skip-tls-verify/);
  },

  async "a server may have a path prefix, a name, no scheme or an IPv6 address"(lab) {
    await lab.setUp({ cluster: ({ url }) => ({ server: `${url}/k8s/clusters/c-1/` }) });
    await assertSeen(lab, { prefix: "/k8s/clusters/c-1", serverName: null });
    await lab.setUp({
      cluster: ({ port }) => ({ server: `https://localhost:${port}`, "disable-compression": true }),
    });
    await assertSeen(lab, { serverName: "localhost", gzip: false });
    await lab.setUp({ cluster: ({ port }) => ({ server: `127.0.0.1:${port}` }) });
    await assertSeen(lab, { cluster: "one" }, { differs: /Get .*http:/ });
    if (!HAS_IPV6) return;
    await lab.setUp({ host: "::1", name: "six" });
    await assertSeen(lab, { cluster: "six" });
  },

  async "impersonation sends each group and extra value on its own"(lab) {
    const extra = { "example.com/Scope%": ["a", "b"] };
    await lab.setUp({
      user: {
        token: "t",
        as: "zoë 山",
        "as-uid": "7",
        "as-groups": ["a,b", "c"],
        "as-user-extra": extra,
      },
    });
    const impersonation = {
      user: ["zoë 山"],
      uid: ["7"],
      group: ["a,b", "c"],
      "extra-example.com/scope%": ["a", "b"],
    };
    await assertSeen(lab, { impersonation });
  },

  async "a password, a tokenFile beside a token, and a valid oidc id-token are sent"(lab) {
    await lab.setUp({ user: { username: "jo", password: "pâss:word" } });
    await assertSeen(lab, { authorization: "Basic am86cMOic3M6d29yZA==" });
    await lab.setUp({ user: { token: "inline", tokenFile: lab.write("token", "from-file") } });
    await assertSeen(lab, { authorization: "Bearer from-file" });
    const token = `e30.${btoa(`{"exp":99999999999}`).replaceAll("=", "")}.c2ln`;
    const config = {
      "id-token": token,
      "client-id": "a",
      "idp-issuer-url": "https://issuer.invalid",
    };
    await lab.setUp({ user: { "auth-provider": { name: "oidc", config } } });
    await assertSeen(lab, { authorization: `Bearer ${token}` });
  },

  async "over plain HTTP a token goes only to this machine"(lab) {
    await lab.setUp({ plain: true, cluster: remote });
    await assertSeen(lab, { authorization: null });
    await lab.setUp({ plain: true });
    await assertSeen(lab, { authorization: "Bearer secret-token" }, {
      differs: { authorization: null },
    });
  },

  ...Object.fromEntries(
    ["http", "https", "socks5"].map((
      scheme,
    ) => [`proxy-url may be ${scheme}, with a login`, async (lab) => {
      const { server, proxy, use } = await behindProxy(lab, { scheme, login: "jo:secret-@/" });
      const target = `localhost:${server.port}`;
      use({ server: `https://${target}`, "proxy-url": proxy.url });
      await assertSeen(lab, { authorization: "Bearer secret-token", proxyLogin: null }, {
        env: { NO_PROXY: "*" },
      });
      assertEquals([...proxy.targets], [target]);
      use({ "proxy-url": proxy.url.replace("jo:", "al:") });
      await assertFails(lab, /the proxy 127.0.0.1:\d+ failed: .*(407|login)/, UNTRUSTED);
    }]),
  ),

  async "the server's certificate is checked through a proxy too"(lab) {
    const { server, proxy, use } = await behindProxy(lab);
    use({ "proxy-url": proxy.url, "tls-server-name": "api.example" });
    await assertFails(lab, /certificate|altnames/i, UNTRUSTED);
    assertEquals([proxy.targets.size, server.requests], [1, []]);
  },

  async "a proxy-url of another scheme is an error"(lab) {
    await lab.setUp({ cluster: { "proxy-url": "ftp://jo:secret-word@127.0.0.1" } });
    await assertFails(lab, /proxy-url must be an http, https or socks5 URL/);
  },

  async "the proxy variables are followed, except for loopback and NO_PROXY"(lab) {
    const { server, proxy, use } = await behindProxy(lab);
    const goesByProxy = async (env) => {
      proxy.targets.clear();
      await assertSeen(lab, { cluster: "one" }, { env });
      return proxy.targets.size > 0;
    };
    use({});
    assertEquals(await goesByProxy({ HTTPS_PROXY: proxy.url }), false);
    use(remote(server));
    assertEquals(
      await goesByProxy({ HTTPS_PROXY: proxy.url, NO_PROXY: "0.0.0.0:1,10.0.0.0/8" }),
      true,
    );
    assertEquals(await goesByProxy({ https_proxy: proxy.host }), true);
    assertEquals(await goesByProxy({ HTTP_PROXY: proxy.url }), false);
    assertEquals(
      await goesByProxy({ HTTPS_PROXY: proxy.url, no_proxy: "a.example, 0.0.0.0/8" }),
      false,
    );
  },

  async "plain HTTP goes to HTTP_PROXY with its whole URL"(lab) {
    const { server, proxy, use } = await behindProxy(lab, { plain: true, login: "jo:word" });
    const cluster = remote(server);
    use(cluster);
    await assertSeen(lab, { prefix: cluster.server }, { env: { HTTP_PROXY: proxy.url } });
    assertEquals([...proxy.targets], [`0.0.0.0:${server.port}`]);
  },
};
