// What a change does to clients: who is locked out, and by which key.
import { isDeepStrictEqual } from "node:util";
import { fromBytes } from "../../common/values/quantity";
import type { Applied, TenantLogin } from "./applied";
import type { Summary } from "./template";

const lockout = (key: string, who: string): string => `LOCKOUT by \`${key}\` of ${who}`;
export const missing = <Item>(before: readonly Item[], after: readonly Item[]): Item[] =>
  before.filter((item) => !after.includes(item));
export const present = (words: (string | false | undefined)[]): string[] =>
  words.filter((one) => typeof one === "string");

function byLoginVersion({ loginVersions: old = [] }: Summary, next: Summary): string | undefined {
  const [dropped] = missing(old, next.loginVersions ?? []);
  if (dropped === undefined) return undefined;
  if (next.kerberos) return lockout("kerberos", "clients that use the output `login`");
  if (dropped === old[0])
    return lockout(
      "loginVersion",
      "clients, until they have the new login. Raise it by one, with `acceptPreviousLogin: true`, to avoid that",
    );
  const key = old[0] === next.loginVersions?.[0] ? "acceptPreviousLogin" : "loginVersion";
  return lockout(key, "clients that still use the previous login");
}

export function byTemplate(old: Summary, next: Summary): string[] {
  return present([
    old.protocol !== "tls" &&
      next.protocol === "tls" &&
      lockout("tls", "clients without TLS, unless `tls.allowPlaintext` is set"),
    old.protocol !== "plaintext" && next.protocol === "plaintext" && lockout("tls.enabled", "clients that use TLS"),
    !old.needsCertificate &&
      next.needsCertificate &&
      lockout("tls.requireClientCertificate", "TLS clients with no certificate"),
    !old.needsPassword && next.needsPassword && lockout("allowAnonymous", "clients that do not use the output `login`"),
    byLoginVersion(old, next),
    !old.needsKerberos && next.needsKerberos && lockout("kerberos.required", "clients without a ticket"),
    old.kerberos &&
      old.kerberos !== next.kerberos &&
      lockout(next.kerberos ? "kerberos.principal" : "kerberos", "clients that log in to the old principal"),
    old.localSessions !== next.localSessions &&
      "until the rolling restart ends, `settings.localSessionsEnabled` may end sessions that have made no ephemeral znode",
  ]);
}

function byLogin(name: string, old: TenantLogin, next: TenantLogin): string | undefined {
  const [key, clients] = [`tenants.${name}`, `tenant ${name}'s clients`];
  if (old.auth !== next.auth && next.auth !== "open")
    return lockout(`${key}.auth`, `${clients}, until they log in by ${next.auth}`);
  if (old.auth !== next.auth)
    return next.mayOpen
      ? `tenant ${name}'s access changes`
      : lockout(`${key}.auth`, `${clients} that do not log in as before, until it is set to \`open\``);
  const principals = next.auth === "sasl" ? missing(old.principals, next.principals) : [];
  if (principals.length > 0) return lockout(`${key}.principals`, `${principals.join(", ")}, from tenant ${name}`);
  const [dropped] = missing(old.passwords ?? [], next.passwords ?? []).filter(Boolean);
  if (!dropped) return undefined;
  if (dropped !== old.passwords?.[0]) {
    const cause = old.acceptPrevious
      ? `${key}.${next.acceptPrevious ? "passwordVersion" : "acceptPrevious"}`
      : `previousTenantPasswords.${name}`;
    return lockout(cause, `${clients} that still use the previous password`);
  }
  const [cause, cure] =
    old.passwordVersion === next.passwordVersion
      ? [`tenantPasswords.${name}`, "Put the old one in `previousTenantPasswords`"]
      : [`${key}.passwordVersion`, "Raise it by one, with `acceptPrevious: true`,"];
  return lockout(cause, `${clients}, until they have the new password. ${cure} to avoid that`);
}

function byQuota(old: Applied | undefined, next: Applied, name: string): string | undefined {
  const effect = (applied?: Applied): string => {
    const { enabled, znodes, bytes } = applied?.quotas?.[name] ?? {};
    if (enabled === false) return `tenant ${name}'s quota is lifted`;
    const limits = present([znodes !== undefined && `${znodes} znodes`, bytes && `${bytes} of data`]).join(" or ");
    return limits
      ? `\`tenants.${name}.quota\` refuses the tenant's writes past ${limits}`
      : `tenant ${name} gets the default quota`;
  };
  return effect(old) === effect(next) ? undefined : effect(next);
}

function byDefaultQuota(old: Applied, { tenants, quotas, defaultQuota }: Applied): string | undefined {
  const isAffected = Object.keys(tenants).some((name) => {
    const { enabled, znodes, bytes } = quotas?.[name] ?? {};
    return old.tenants[name] && enabled !== false && !(znodes && bytes);
  });
  if (!isAffected || !defaultQuota || isDeepStrictEqual(old.defaultQuota, defaultQuota)) return undefined;
  const limits = `${defaultQuota.znodes} znodes and ${fromBytes(defaultQuota.bytes)} of data`;
  return `the default \`quota\` of a tenant becomes ${limits}, though a tenant that holds more keeps room to write`;
}

/** `old` is absent for a new stack. */
export function byTenants(old: Applied | undefined, next: Applied): string[] {
  const changes = Object.keys({ ...old?.tenants, ...next.tenants }).map((name) => {
    if (!next.tenants[name])
      return lockout(`tenants.${name}`, `tenant ${name}'s clients, since it is removed. Its data is kept`);
    if (!old?.tenants[name]) return `tenant ${name} added, and takes over /${name} if that exists`;
    const [before, after] = [old.logins?.[name], next.logins?.[name]];
    const isChanged =
      old.tenants[name] !== next.tenants[name] || (before && before.passwords?.join() !== after?.passwords?.join());
    const unsure = before ? "" : ", which may lock its clients out";
    return (
      (before && after && byLogin(name, before, after)) ?? (isChanged && `tenant ${name}'s access changes${unsure}`)
    );
  });
  const isFirst = Object.keys(old?.tenants ?? {}).length === 0 && changes.length > 0;
  return present([
    ...changes,
    ...Object.keys(next.tenants).map((name) => byQuota(old, next, name)),
    old && byDefaultQuota(old, next),
    isFirst && "the root is locked, so clients need a tenant's settings",
  ]);
}

type External = NonNullable<Applied["network"]>["external"];

function byBalancer({ balancer: old }: External, { balancer: next, nodePort }: External): (string | false)[] {
  const balancers = "outside clients that dial a balancer's address";
  if (!next) return [Boolean(old) && lockout("external.type", balancers)];
  if (!old)
    return [
      "the external addresses become those of the load balancers",
      // A new class recreates the Service, which then gets another NodePort.
      Boolean(next.loadBalancerClass) && !nodePort && lockout("external.loadBalancerClass", "clients of the NodePort"),
    ];
  const dropped = old.sourceRanges[0]
    ? missing(old.sourceRanges, next.sourceRanges).join(", ")
    : "all that it does not list";
  return [
    old.loadBalancerClass !== next.loadBalancerClass && lockout("external.loadBalancerClass", balancers),
    next.sourceRanges.length > 0 && dropped !== "" && lockout("external.sourceRanges", dropped),
    !isDeepStrictEqual(old.annotations, next.annotations) &&
      "`external.annotations` may give the balancers new addresses",
  ];
}

export function byNetwork({ network: old }: Applied, { network: next }: Applied): string[] {
  if (!old || !next) return [];
  const [before, after] = [old.external, next.external];
  const shutOut =
    next.allowed &&
    (old.allowed ? missing(old.allowed, next.allowed).join(", ") : "every client that it does not list");
  return present([
    before.enabled && !after.enabled && lockout("external.enabled", "clients outside the cluster"),
    before.enabled &&
      after.enabled &&
      after.nodePort !== undefined &&
      after.nodePort !== before.nodePort &&
      lockout("external.nodePort", `outside clients that dial another port than ${after.nodePort}`),
    before.enabled &&
      after.enabled &&
      before.perMember &&
      !after.perMember &&
      lockout("external.perMember", "outside clients that dial a member's own port"),
    ...(before.enabled && after.enabled ? byBalancer(before, after) : []),
    shutOut ? lockout("networkPolicy", shutOut) : undefined,
  ]);
}
