// Reads the members' certificate from its Secret.
import { setTimeout as pause } from "node:timers/promises";
import { createSecureContext, type SecureContext } from "node:tls";
import type { Secret } from "kubernetes-types/core/v1";
import { Failure } from "../../common/contract/failure";
import type { Goal } from "../../common/contract/goal";
import { certificateProblems, type KeyPair } from "../../common/diagnosis/certificate";
import type { Kube } from "./kube";

const ISSUE_SECONDS = 120;

export async function readKeyPair(kube: Kube, secretName: string): Promise<KeyPair | undefined> {
  const secret = await kube.get<Secret>("secrets", secretName);
  const read = (file: string): string => Buffer.from(secret?.data?.[file] ?? "", "base64").toString();
  return secret && { cert: read("tls.crt"), key: read("tls.key"), ca: read("ca.crt") };
}

/** Checks the members' certificate before any of them restarts with it. The steward then uses it as a client. */
export async function loadCertificate(kube: Kube, tls: NonNullable<Goal["tls"]>): Promise<SecureContext> {
  // An issuer needs a moment to sign a new or changed Certificate.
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
