// Checks whether members can serve with a certificate, and until when.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { isIP } from "node:net";

export interface KeyPair {
  readonly cert: string;
  readonly key: string;
  readonly ca: string;
}

const USAGES = { "1.3.6.1.5.5.7.3.1": "server auth", "1.3.6.1.5.5.7.3.2": "client auth" };

function certificatesIn(pem: string): X509Certificate[] {
  return (pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? []).map(
    (one) => new X509Certificate(one),
  );
}

const signersOf = (chain: X509Certificate[], roots: X509Certificate[]): X509Certificate[] =>
  roots.filter((root) => chain.some((link) => link.verify(root.publicKey)));

/**
 * When the chain stops being valid, in milliseconds. If several CAs have signed it, the one that lasts longest counts.
 */
export function expiryOf({ cert, ca }: Omit<KeyPair, "key">): number {
  const ends = (certificates: X509Certificate[]): number[] => certificates.map(({ validTo }) => Date.parse(validTo));
  const chain = certificatesIn(cert);
  const signers = ends(signersOf(chain, certificatesIn(ca)));
  return Math.min(...ends(chain), signers.length > 0 ? Math.max(...signers) : Infinity);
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
