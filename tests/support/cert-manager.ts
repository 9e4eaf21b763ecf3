// Stands in for cert-manager: its Certificate kind, and an issuer that a test runs by hand.
import { type Authority, putTlsSecret } from "./pki";
import { apply, kubectl, until } from "./shell";

const KIND = "certificates.cert-manager.io";

interface Certificate {
  spec: { secretName: string; dnsNames: string[]; ipAddresses?: string[]; usages: string[] };
}

export async function installCertificateKind() {
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  await apply({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: KIND },
    spec: {
      group: "cert-manager.io",
      scope: "Namespaced",
      names: { kind: "Certificate", plural: "certificates" },
      versions: [{ name: "v1", served: true, storage: true, schema }],
    },
  });
  await until("the Certificate kind", () => kubectl(`get ${KIND} -o json`));
}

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
