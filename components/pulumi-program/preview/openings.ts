// What a change lets in that was kept out, and by which key.
import { ORDER_KINDS } from "../../orders/table";
import type { Applied } from "./applied";
import { missing, present } from "./clients";
import { bringsData, newOrders } from "./orders";
import type { Summary } from "./template";

const opening = (key: string, what: string): string => `OPENING by \`${key}\` of ${what}`;

function ofTenants(old: Applied | undefined, next: Applied): (string | false | undefined)[] {
  const isNewlyOpen = (name: string): boolean => {
    if (!old?.tenants[name]) return Boolean(old);
    const before = old.logins?.[name];
    return before !== undefined && !before.mayOpen;
  };
  const opened = Object.entries(next.logins ?? {}).filter(
    ([name, { mayOpen }]) => mayOpen && (isNewlyOpen(name) || bringsData(old, next)),
  );
  const losesLast = Object.keys(old?.tenants ?? {}).length > 0 && Object.keys(next.tenants).length === 0;
  return [
    ...opened.map(([name]) =>
      opening(`tenants.${name}.auth`, `/${name} to every client, with any private znodes that it takes over or copies`),
    ),
    losesLast && opening("tenants", "the root to every client"),
  ];
}

function ofNetwork(old: Applied | undefined, next: Applied): (string | false | undefined)[] {
  const [before, after] = [old?.network, next.network];
  if (!after) return [];
  const { enabled, isAskedFor, balancer, perMember } = after.external;
  const kind = balancer ? "load balancer" : "NodePort";
  const outside = opening("external.enabled", `a ${kind} to clients outside the cluster`);
  const isAdoption = newOrders(old, next).some(({ kind }) => kind === ORDER_KINDS.adopt);
  // An adoption opens a port only if the config asks for it. Otherwise the steward refuses to create a Service that the
  // old ensemble lacks.
  if (!before) return [isAskedFor && isAdoption && `${outside}, unless the old ensemble has it`];
  const [oldRanges = [], ranges = []] = [before.external.balancer?.sourceRanges, balancer?.sourceRanges];
  const addresses = oldRanges[0] && enabled && (ranges[0] ? missing(ranges, oldRanges).join(", ") : "every address");
  const staysOn = enabled && before.external.enabled;
  const clients = before.allowed && after.allowed && missing(after.allowed, before.allowed).join(", ");
  return [
    enabled && !before.external.enabled && outside,
    staysOn &&
      Boolean(balancer) &&
      !before.external.balancer &&
      opening("external.type", "a load balancer to clients outside the cluster"),
    staysOn &&
      perMember &&
      !before.external.perMember &&
      opening("external.perMember", `one more ${kind} for each member to clients outside the cluster`),
    Boolean(addresses) &&
      before.external.enabled &&
      opening("external.sourceRanges", `the ${balancer ? "balancers" : "NodePort"} to ${addresses}`),
    before.allowed && !after.allowed && opening("networkPolicy", "every port to every client"),
    Boolean(clients) && opening("networkPolicy", `the client port to ${clients}`),
  ];
}

function ofTemplate(old: Summary, next: Summary): (string | false)[] {
  const port = "the client port to clients without";
  return [
    old.protocol === "tls" && next.protocol !== "tls" && opening("tls", `${port} TLS`),
    old.needsCertificate && !next.needsCertificate && opening("tls.requireClientCertificate", `${port} a certificate`),
    old.protocol !== "plaintext" &&
      next.protocol === "plaintext" &&
      opening("tls.enabled", "all traffic, between members too, to whoever can watch the network"),
  ];
}

/** `templates` are the members' pod templates before the change and after it. */
export function openings(old: Applied | undefined, next: Applied, templates?: [Summary, Summary]): string[] {
  const key = old?.access.openedBy ? undefined : next.access.openedBy;
  return present([
    key && opening(key, "the client port to clients that do not log in"),
    ...ofTenants(old, next),
    ...ofNetwork(old, next),
    ...(templates ? ofTemplate(...templates) : []),
  ]);
}
