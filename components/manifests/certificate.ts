import { isIP } from "node:net";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import { certificateNames, tlsSecretName } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { metadata, unlessEmpty } from "./common";

export interface CustomManifest {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: ObjectMeta;
  readonly spec: object;
}

export function certificate(spec: Spec): CustomManifest {
  const names = certificateNames(spec);
  return {
    apiVersion: "cert-manager.io/v1",
    kind: "Certificate",
    metadata: metadata(spec, spec.name),
    spec: {
      secretName: tlsSecretName(spec),
      issuerRef: spec.tls?.issuer,
      // Java refuses a certificate with an empty subject from some issuers.
      commonName: spec.name,
      dnsNames: names.filter((name) => !isIP(name)),
      ipAddresses: unlessEmpty(names.filter((name) => isIP(name))),
      usages: ["digital signature", "key encipherment", "server auth", "client auth"],
    },
  };
}
