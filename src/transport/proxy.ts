const PORTS: Record<string, number> = {
  "http:": 80,
  "https:": 443,
  "socks5:": 1080,
  "socks5h:": 1080,
};

/** A URL's host, with no brackets around an IPv6 address, and its port. */
export function endpointOf(url: URL): { host: string; port: number } {
  return { host: url.hostname.replace(/^\[|\]$/g, ""), port: +url.port || PORTS[url.protocol] };
}

/** The user and the password in a proxy's URL, one character for each byte. */
export function proxyLogin({ username, password }: URL): [string, string] | undefined {
  const unescape = (text: string): string =>
    text.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
  return username || password ? [unescape(username), unescape(password)] : undefined;
}

/** The `Proxy-Authorization` value for an HTTP proxy. */
export function proxyAuthorization(proxy: URL): string | undefined {
  const login = proxyLogin(proxy);
  return login && `Basic ${btoa(login.join(":"))}`;
}

/** Whether a URL names a kind of proxy that the transport can use. */
export function isProxyUrl(url: URL): boolean {
  return !!url.hostname && url.protocol in PORTS;
}
