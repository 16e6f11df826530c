// Makes certificates without openssl, so that no private key is committed and none expires.
import { Buffer } from "node:buffer";
import { generateKeyPairSync, randomBytes, sign } from "node:crypto";

function der(tag, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const { length } = body;
  const size = length < 128
    ? [length]
    : length < 256
    ? [0x81, length]
    : [0x82, length >> 8, length];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}

const sequence = (...parts) => der(0x30, ...parts);
const oid = (hex) => der(6, Buffer.from(hex, "hex"));
const named = (name) => sequence(der(0x31, sequence(oid("550403"), der(12, name))));
const time = (days) =>
  der(0x17, new Date(Date.now() + days * 864e5).toISOString().replace(/^..|[-:T]|\.\d+/g, ""));
const ECDSA_SHA256 = sequence(oid("2a8648ce3d040302"));
const TRUE = der(1, [255]);

function altName(host) {
  if (host === "::1") return der(0x87, [...Array(15).fill(0), 1]);
  return /^[\d.]+$/.test(host) ? der(0x87, host.split(".").map(Number)) : der(0x82, host);
}

/** `{ name, cert, key }` in PEM. Without `issuer` it signs itself. An issuer's key is EC. */
export function certificate(name, { issuer, hosts, isAuthority = !issuer, keyType = "ec" } = {}) {
  const options = keyType === "ec" ? { namedCurve: "P-256" } : { modulusLength: 2048 };
  const { publicKey, privateKey } = generateKeyPairSync(keyType, options);
  const key = privateKey.export({ type: keyType === "ec" ? "sec1" : "pkcs1", format: "pem" });
  const body = sequence(
    der(0xa0, der(2, [2])),
    der(2, [1], randomBytes(8)),
    ECDSA_SHA256,
    named(issuer?.name ?? name),
    sequence(time(-1), time(1)),
    named(name),
    publicKey.export({ type: "spki", format: "der" }),
    der(
      0xa3,
      sequence(
        sequence(oid("551d13"), TRUE, der(4, isAuthority ? sequence(TRUE) : sequence())),
        hosts ? sequence(oid("551d11"), der(4, sequence(...hosts.map(altName)))) : [],
      ),
    ),
  );
  const whole = sequence(body, ECDSA_SHA256, der(3, [0], sign("sha256", body, issuer?.key ?? key)));
  const lines = whole.toString("base64").match(/.{1,64}/g).join("\n");
  return { name, key, cert: `-----BEGIN CERTIFICATE-----\n${lines}\n-----END CERTIFICATE-----\n` };
}

/** A private authority, and the certificate that it gave to this machine. */
export const AUTHORITY = certificate("authority");
export const LOOPBACK = certificate("server", {
  issuer: AUTHORITY,
  hosts: ["127.0.0.1", "::1", "0.0.0.0", "localhost"],
});
