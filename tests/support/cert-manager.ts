// Stands in for cert-manager: its Certificate kind, and an issuer that a test runs by hand.
import { installKind } from "./kinds";
import { type Authority, putTlsSecret } from "./pki";
import { kubectl, until } from "./shell";

const KIND = "certificates.cert-manager.io";

interface Certificate {
  spec: { secretName: string; dnsNames: string[]; ipAddresses?: string[]; usages: string[] };
}

export const installCertificateKind = () => installKind("cert-manager.io", "Certificate");

/** Waits for a Certificate that asks for `name`, and issues exactly what it asks for. */
export async function issueWhenAsked(authority: Authority, namespace: string, name: string) {
  const { spec } = await until(`a Certificate for ${name}`, async () => {
    const { items } = JSON.parse(await kubectl(`get ${KIND} -n ${namespace} -o json`)) as { items: Certificate[] };
    return items.find((item) => item.spec.dnsNames.includes(name));
  });
  const usages = spec.usages.flatMap((usage) => (usage.endsWith(" auth") ? usage.replace(" auth", "Auth") : [])).join();
  const pair = await authority.issue([...spec.dnsNames, ...(spec.ipAddresses ?? [])], { usages });
  await putTlsSecret(namespace, spec.secretName, pair);
}
