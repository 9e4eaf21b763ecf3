import * as pulumi from "@pulumi/pulumi";
import { RandomPassword } from "@pulumi/random";
import type { Problem } from "../contract/problems";
import type { ZooKeeperEnsembleArgs } from "../spec/args";
import { tenants } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { isMap } from "../spec/values";
import { reveal } from "./hooks";
import { containsDeferred } from "./placeholders";
import { refuse } from "./read-args";

/** From a child's name without the prefix, such as `admin` or `tenant-hdfs-v1`, to its password. */
export type Generator = (part: string) => pulumi.Output<string>;

/** `found` are the passwords of an ensemble that this stack takes over. They count only at its first update, and last. */
export function generator(
  prefix: string,
  found: pulumi.Output<Record<string, string> | undefined>,
  parent: pulumi.Resource,
): Generator {
  const shape = { length: 32, special: false };
  const admin = new RandomPassword(
    `${prefix}-admin`,
    { ...shape, keepers: found },
    { parent, ignoreChanges: ["keepers"] },
  );
  // In preview an output that is absent counts as unknown, and would show every Secret as replaced.
  const kept = reveal<{ keepers?: Record<string, string> }>({ keepers: admin.keepers });
  return (part) => {
    const { result } = part === "admin" ? admin : new RandomPassword(`${prefix}-${part}`, shape, { parent });
    return pulumi.secret(result.apply(async (made) => (await kept).inputs.keepers?.[part] ?? made));
  };
}

export const tenantPart = (tenant: string, version: number): string => `tenant-${tenant}-v${version}`;

/** The messages never show a value. */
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

/** By tenant: the current password, and during a rotation the one before. */
export function tenantPasswords(
  spec: Spec,
  own: pulumi.Output<Checked>,
  generate: Generator,
): Record<string, pulumi.Output<string[]>> {
  const entries = tenants(spec)
    .filter(({ auth }) => auth === "digest")
    .map(({ name, passwordVersion, acceptPrevious }) => {
      const versions = acceptPrevious ? [passwordVersion, passwordVersion - 1] : [passwordVersion];
      const generated = versions.map((version) => generate(tenantPart(name, version)));
      const passwords = pulumi.all([own, pulumi.all(generated)]).apply(([given, [current, previous]]) => {
        const both = [given.tenantPasswords?.[name] ?? current, given.previousTenantPasswords?.[name] ?? previous];
        return [...new Set(both.filter((password) => password !== undefined))];
      });
      return [name, passwords] as const;
    });
  return Object.fromEntries(entries);
}
