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

export function alternativeNames(names: readonly string[]): { dnsNames: string[]; ipAddresses?: string[] } {
  return {
    dnsNames: names.filter((name) => !isIP(name)),
    ipAddresses: unlessEmpty(names.filter((name) => isIP(name))),
  };
}

export function certificate(spec: Spec, names: object = alternativeNames(certificateNames(spec))): CustomManifest {
  return {
    apiVersion: "cert-manager.io/v1",
    kind: "Certificate",
    metadata: metadata(spec, spec.name),
    spec: {
      secretName: tlsSecretName(spec),
      secretTemplate: unlessEmpty({ ...spec.labels, ...spec.annotations }) && {
        labels: unlessEmpty(spec.labels),
        annotations: unlessEmpty(spec.annotations),
      },
      issuerRef: spec.tls?.issuer,
      // Some issuers would leave the subject empty, and Java refuses such a certificate.
      commonName: spec.name,
      ...names,
      usages: ["digital signature", "key encipherment", "server auth", "client auth"],
    },
  };
}
