import { createPrivateKey, X509Certificate } from "node:crypto";
import { isIP } from "node:net";
import { setTimeout as pause } from "node:timers/promises";
import { createSecureContext, type SecureContext } from "node:tls";
import type { Secret } from "kubernetes-types/core/v1";
import { Failure } from "../../common/contract/failure";
import type { Goal } from "../../common/contract/goal";
import type { Kube } from "./kube";

export interface KeyPair {
  readonly cert: string;
  readonly key: string;
  readonly ca: string;
}

const USAGES = { "1.3.6.1.5.5.7.3.1": "server auth", "1.3.6.1.5.5.7.3.2": "client auth" };
const ISSUE_SECONDS = 120;

function certificatesIn(pem: string): X509Certificate[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map(
    (one) => new X509Certificate(one),
  );
}

const signersOf = (chain: X509Certificate[], roots: X509Certificate[]): X509Certificate[] =>
  roots.filter((root) => chain.some((link) => link.verify(root.publicKey)));

/** When the chain stops being valid, in milliseconds. Of several CAs that have signed it, one is enough. */
export function expiryOf({ cert, ca }: Omit<KeyPair, "key">): number {
  const ends = (certificates: X509Certificate[]): number[] => certificates.map(({ validTo }) => Date.parse(validTo));
  const chain = certificatesIn(cert);
  const signers = ends(signersOf(chain, certificatesIn(ca)));
  return Math.min(...ends(chain), signers.length > 0 ? Math.max(...signers) : Infinity);
}

export async function readKeyPair(kube: Kube, secretName: string): Promise<KeyPair | undefined> {
  const secret = await kube.get<Secret>("secrets", secretName);
  const read = (file: string): string => Buffer.from(secret?.data?.[file] ?? "", "base64").toString();
  return secret && { cert: read("tls.crt"), key: read("tls.key"), ca: read("ca.crt") };
}

/** Why members could not serve with this key pair. */
export function certificateProblems({ cert, key, ca }: KeyPair, names: readonly string[], now: number): string[] {
  let chain, roots, privateKey;
  try {
    [chain, roots, privateKey] = [certificatesIn(cert), certificatesIn(ca), createPrivateKey(key)];
  } catch {
    return ["needs tls.crt, ca.crt and an unencrypted tls.key, all as PEM"];
  }
  const [leaf] = chain;
  if (!leaf || !roots[0]) return [`has no certificate in ${leaf ? "ca.crt" : "tls.crt"}`];
  if (!leaf.checkPrivateKey(privateKey) && chain.some((link) => link.checkPrivateKey(privateKey)))
    return ["has its chain in the wrong order: tls.crt must begin with the members' own certificate, not a CA's"];
  const missing = names.filter((name) => !(isIP(name) ? leaf.checkIP(name) : leaf.checkHost(name)));
  // Node calls the extended usages `keyUsage`, and leaves them out when any use is allowed.
  const usages = leaf.keyUsage as readonly string[] | undefined;
  const unusable = Object.entries(USAGES).filter(([oid]) => usages?.includes(oid) === false);
  const signers = signersOf(chain, roots);
  const isExpired = ({ validTo }: X509Certificate): boolean => Date.parse(validTo) < now;
  const expired = chain.find(isExpired) ?? (signers.every(isExpired) ? signers[0] : undefined);
  const keyType = privateKey.asymmetricKeyType;
  return [
    keyType !== "rsa" && keyType !== "ec" && `has an ${keyType} key, where ZooKeeper needs RSA or ECDSA`,
    !leaf.checkPrivateKey(privateKey) && "has a key that does not match its certificate",
    expired && `has a certificate that expired on ${expired.validTo}`,
    Date.parse(leaf.validFrom) > now && `has a certificate that is not valid before ${leaf.validFrom}`,
    missing.length > 0 && `has a certificate that lacks the names ${missing.join(", ")}`,
    unusable[0] && `has a certificate that does not allow ${unusable[0][1]}, which members need toward each other`,
    signers.length === 0 && "has a certificate that ca.crt did not sign",
  ].filter((problem) => typeof problem === "string");
}

/** Checks the members' certificate before any of them restarts with it. The steward then uses it as a client. */
export async function loadCertificate(kube: Kube, tls: NonNullable<Goal["tls"]>): Promise<SecureContext> {
  // An issuer takes a moment over a new or changed Certificate.
  const deadline = Date.now() + (tls.issued ? ISSUE_SECONDS * 1000 : 0);
  for (;;) {
    const pair = await readKeyPair(kube, tls.secretName);
    const problems = pair ? certificateProblems(pair, tls.enabled ? tls.names : [], Date.now()) : ["does not exist"];
    // Like Java, trust a ca.crt that is only an intermediate.
    if (problems.length === 0) return createSecureContext({ ...pair, allowPartialTrustChain: true });
    if (Date.now() >= deadline) {
      const [key, advice] = tls.issued
        ? ["tls.issuer", "See why the Certificate is not issued with kubectl describe certificate."]
        : ["tls.secretName", "Put a valid key pair in it, and run pulumi up again."];
      const message = `${key}: the Secret ${tls.secretName} ${problems.join(", and ")}. ${advice}`;
      throw new Failure("a-certificate-is-refused", message);
    }
    await pause(1000);
  }
}
