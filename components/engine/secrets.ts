// The Secrets that hold the passwords.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { adminSecretName, tenantSecretName } from "../contract/names";
import { metadata } from "../manifests/common";
import { tenants } from "../spec/derived";
import type { Children } from "./children";
import { accepted, type PasswordPair, tenantPart } from "./passwords";

const { Secret, SecretPatch } = k8s.core.v1;

/** If the record was there before this stack made it, an ensemble is running, and its clients have its passwords. */
export function foundPasswords(children: Children): pulumi.Output<Record<string, string> | undefined> {
  const { spec } = children;
  // Unlike a read, a patch that sets nothing does not fail on a Secret that is missing.
  const peek = (suffix: string, name: string, ...parts: string[]): pulumi.Output<[string, string][]> =>
    children
      .add(SecretPatch, `found-${suffix}`, { metadata: { name, namespace: spec.namespace } }, [], {
        retainOnDelete: true,
      })
      .data.apply((data) =>
        parts.flatMap((part, index): [string, string][] => {
          const password = data?.[index === 0 ? "password" : "previous-password"];
          return password ? [[part, atob(password)]] : [];
        }),
      );
  return children.record.data.apply((data): pulumi.Output<Record<string, string> | undefined> => {
    if (!data?.state || !children.recordCreation.isSet() || pulumi.runtime.isDryRun()) return pulumi.output(undefined);
    void pulumi.log.warn(
      `${spec.name} is running already. This stack takes it over, with its passwords.`,
      children.parent,
    );
    const found = tenants(spec)
      .filter(({ auth }) => auth === "digest")
      .map(({ name, passwordVersion: version }) =>
        peek(`tenant-${name}`, tenantSecretName(spec, name), tenantPart(name, version), tenantPart(name, version - 1)),
      );
    return pulumi.secret(
      pulumi
        .all([peek("admin", adminSecretName(spec), "admin"), ...found])
        .apply((all) => Object.fromEntries(all.flat())),
    );
  });
}

export function secrets(
  children: Children,
  admin: pulumi.Output<string>,
  tenants: Record<string, PasswordPair>,
): k8s.core.v1.Secret[] {
  const secret = (suffix: string, name: string, passwords: PasswordPair): k8s.core.v1.Secret => {
    const stringData = accepted(passwords).apply(([password, previous]) => ({
      password,
      "previous-password": previous,
    }));
    return children.add(Secret, suffix, { metadata: metadata(children.spec, name), stringData });
  };
  return [
    secret("admin", adminSecretName(children.spec), [admin]),
    ...Object.entries(tenants).map(([name, passwords]) =>
      secret(`tenant-${name}`, tenantSecretName(children.spec, name), passwords),
    ),
  ];
}
