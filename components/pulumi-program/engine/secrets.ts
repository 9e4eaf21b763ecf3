// The Secrets that hold the passwords.
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { adminSecretName, loginSecretName, peerSecretName, tenantSecretName } from "../../common/contract/names";
import { JAAS_FILE, login } from "../clients/login";
import { metadata } from "../manifests/common";
import { acceptedLogins, tenants } from "../spec/derived";
import type { Children } from "./children";
import { accepted, type Generator, loginPart, type PasswordPair, PEER_PART, tenantPart } from "./passwords";

const { Secret, SecretPatch } = k8s.core.v1;

type Texts = Record<string, string | undefined>;

const encoded = (texts: Texts): Texts =>
  Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, text && Buffer.from(text).toString("base64")]));

/**
 * The passwords of an ensemble that is already running, which its clients are using. That is the case if the record had
 * data before this stack created it.
 */
export function foundPasswords(children: Children): pulumi.Output<Record<string, string> | undefined> {
  const { spec } = children;
  // A Secret is read through an empty patch. Unlike a read, that does not fail if the Secret is missing.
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
    const logins = acceptedLogins(spec).map((version) =>
      peek(loginPart(version), loginSecretName(spec, version), loginPart(version)),
    );
    // During an adoption, the members' Secret is imported instead.
    const peers = spec.recovery.adopt ? [] : [peek(PEER_PART, peerSecretName(spec), PEER_PART)];
    return pulumi.secret(
      pulumi
        .all([peek("admin", adminSecretName(spec), "admin"), ...peers, ...logins, ...found])
        .apply((all) => Object.fromEntries(all.flat())),
    );
  });
}

/** `logins` has the password of each version of the login that the members accept. */
export function secrets(
  children: Children,
  generate: Generator,
  logins: ReadonlyMap<number, pulumi.Output<string>>,
  tenants: Record<string, PasswordPair>,
): k8s.core.v1.Secret[] {
  const { spec } = children;
  // `data` is used, since the provider turns `stringData` into `data` once it is known, which breaks an update plan.
  const secret = (suffix: string, name: string, texts: pulumi.Output<Texts>): k8s.core.v1.Secret =>
    children.add(Secret, suffix, { metadata: metadata(spec, name), data: texts.apply(encoded) });
  const withPrevious = (passwords: PasswordPair, username?: string): pulumi.Output<Texts> =>
    accepted(passwords).apply(([password, previous]): Texts => ({ username, password, "previous-password": previous }));
  const ofLogin = (version: number, password: string): Texts => {
    const { username, jaasConf } = login(spec, version, password);
    return { username, password, [JAAS_FILE]: jaasConf };
  };
  const peers = {
    metadata: metadata(spec, peerSecretName(spec)),
    // An imported Secret has its type among its inputs, and would be replaced if our manifest lacked it.
    type: "Opaque",
    data: generate(PEER_PART).apply((password) => encoded({ password })),
  };
  return [
    secret("admin", adminSecretName(spec), withPrevious([generate("admin")])),
    // This password never changes, since a member that restarted with another one could not rejoin.
    children.add(Secret, PEER_PART, peers, [], { ignoreChanges: ["data"] }),
    ...[...logins].map(([version, password]) =>
      secret(
        loginPart(version),
        loginSecretName(spec, version),
        password.apply((text) => ofLogin(version, text)),
      ),
    ),
    ...Object.entries(tenants).map(([name, passwords]) =>
      secret(`tenant-${name}`, tenantSecretName(spec, name), withPrevious(passwords, name)),
    ),
  ];
}
