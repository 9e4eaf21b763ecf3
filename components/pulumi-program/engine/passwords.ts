// Generates the passwords, and checks those that the user provides.
import * as pulumi from "@pulumi/pulumi";
import { RandomPassword } from "@pulumi/random";
import type { Problem } from "../../common/values/problems";
import type { ZooKeeperEnsembleArgs } from "../spec/args";
import { tenants } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { isMap } from "../spec/values";
import type { Children } from "./children";
import { reveal } from "./hooks";
import { containsDeferred } from "./placeholders";
import { refuse } from "./read-args";

/** Returns the password of a child, from its name without the prefix, such as `admin` or `tenant-hdfs-v1`. */
export type Generator = (part: string) => pulumi.Output<string>;

/**
 * `found` are the passwords of a running ensemble that this stack takes over. They are read only in the stack's first
 * update. They are stored as the admin password's keepers, and used instead of generated passwords from then on.
 */
export function generator(children: Children, found: pulumi.Output<Record<string, string> | undefined>): Generator {
  const make = (part: string, keepers?: typeof found): RandomPassword => {
    const [name, options] = children.identify(part);
    return new RandomPassword(
      name,
      { length: 32, special: false, keepers },
      // The dependency is explicit, since `keepers` brings none if it turns out to be absent. An update plan demands
      // the dependency that preview saw.
      { ...options, ...(keepers && { ignoreChanges: ["keepers"], dependsOn: children.record }) },
    );
  };
  const admin = make("admin", found);
  // `keepers` is not read with `apply`. In preview an absent output counts as unknown, which would show every Secret as
  // replaced.
  const kept = reveal<{ keepers?: Record<string, string> }>({ keepers: admin.keepers });
  return (part) => {
    const { result } = part === "admin" ? admin : make(part);
    return pulumi.secret(result.apply(async (made) => (await kept).inputs.keepers?.[part] ?? made));
  };
}

export const PEER_PART = "peer-login";
export const loginPart = (version: number): string => `login-v${version}`;
export const tenantPart = (tenant: string, version: number): string => `tenant-${tenant}-v${version}`;

/** The messages never show a password. */
export function passwordProblems(key: string, passwords: unknown, digestTenants: readonly string[]): Problem[] {
  if (passwords === undefined) return [];
  if (!isMap(passwords))
    return [{ key, message: `is not a map. Set it with: pulumi config set --secret --path ${key}.<tenant>` }];
  return Object.entries(passwords).flatMap(([tenant, password]) => {
    const problem = (message: string): Problem[] => [{ key: `${key}.${tenant}`, message }];
    if (!digestTenants.includes(tenant))
      return problem("names no tenant whose auth is digest. Add the tenant, or remove this.");
    // Hadoop splits its auth setting at commas, trims it, and expands ${…} in it.
    const isUsable = typeof password === "string" && /^[!-~]+$/.test(password) && !/,|\$\{/.test(password);
    return isUsable
      ? []
      : problem("is not a password that Hadoop can read. Use printable ASCII text with no space, comma or ${.");
  });
}

export type OwnPasswords = Pick<ZooKeeperEnsembleArgs, "tenantPasswords" | "previousTenantPasswords">;
type Checked = Record<keyof OwnPasswords, Record<string, string> | undefined>;

export function checkPasswords(subject: string, spec: Spec, own: OwnPasswords): pulumi.Output<Checked> {
  const names = tenants(spec).flatMap(({ name, auth }) => (auth === "digest" ? [name] : []));
  const check = (given: object): Checked => {
    const problems = Object.entries(given).flatMap(([key, passwords]) => passwordProblems(key, passwords, names));
    return problems.length > 0 ? refuse(subject, problems) : (given as Checked);
  };
  // Plain values are checked at once, before anything is registered.
  if (!containsDeferred(own)) check(own);
  return pulumi.secret(own).apply(check);
}

/**
 * The current password and the previous one, which is "" outside a rotation. Preview may know one and not the other.
 */
export type PasswordPair = readonly pulumi.Output<string>[];

export function tenantPasswords(
  spec: Spec,
  own: pulumi.Output<Checked>,
  generate: Generator,
): Record<string, PasswordPair> {
  const entries = tenants(spec)
    .filter(({ auth }) => auth === "digest")
    .map(({ name, passwordVersion, acceptPrevious }) => {
      const current = generate(tenantPart(name, passwordVersion));
      const previous = acceptPrevious ? generate(tenantPart(name, passwordVersion - 1)) : "";
      const unlessGiven = (key: keyof Checked, generated: pulumi.Input<string>): pulumi.Output<string> =>
        own.apply((given) => pulumi.output(given[key]?.[name] ?? generated));
      return [
        name,
        [unlessGiven("tenantPasswords", current), unlessGiven("previousTenantPasswords", previous)],
      ] as const;
    });
  return Object.fromEntries(entries);
}

export function accepted(pair: PasswordPair = []): pulumi.Output<string[]> {
  return pulumi.all([...pair]).apply((passwords) => [...new Set(passwords.filter(Boolean))]);
}
