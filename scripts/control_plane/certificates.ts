import { join } from "node:path";
import { run } from "./programs.ts";

/** What to put in a certificate. */
export interface CertificateRequest {
  /** Such as `/CN=jo/O=system:masters`. */
  subject: string;
  /** Such as `IP:127.0.0.1,DNS:localhost`. */
  altNames?: string;
  /** The default is `"ec"`, which is quicker to make. */
  keyType?: "ec" | "rsa";
}

/** Writes `NAME.key` into `dir`. */
export async function makeKey(dir: string, name: string, type: "ec" | "rsa"): Promise<void> {
  const args = type === "rsa"
    ? ["genrsa", "-out", `${name}.key`, "2048"]
    : ["ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", `${name}.key`];
  await run("openssl", args, dir);
}

/** Writes `ca.crt` and `ca.key` into `dir`. */
export async function makeAuthority(dir: string): Promise<void> {
  await makeKey(dir, "ca", "ec");
  const args = "req -x509 -new -key ca.key -days 30 -subj /CN=kubefetch-test-ca -out ca.crt";
  await run("openssl", args.split(" "), dir);
}

/** Writes `NAME.crt` and `NAME.key` into `dir`, signed by the authority there. */
export async function issueCertificate(
  dir: string,
  name: string,
  { subject, altNames, keyType = "ec" }: CertificateRequest,
): Promise<{ certFile: string; keyFile: string }> {
  await makeKey(dir, name, keyType);
  await Deno.writeTextFile(
    join(dir, `${name}.ext`),
    "extendedKeyUsage=serverAuth,clientAuth\n" + (altNames ? `subjectAltName=${altNames}\n` : ""),
  );
  const request = ["req", "-new", "-key", `${name}.key`, "-subj", subject, "-out", `${name}.csr`];
  await run("openssl", request, dir);
  const sign = "x509 -req -CA ca.crt -CAkey ca.key -CAcreateserial -days 30".split(" ");
  const files = ["-in", `${name}.csr`, "-extfile", `${name}.ext`, "-out", `${name}.crt`];
  await run("openssl", [...sign, ...files], dir);
  return { certFile: join(dir, `${name}.crt`), keyFile: join(dir, `${name}.key`) };
}
