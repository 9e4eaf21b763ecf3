// What Pulumi's state keeps of a Spec, for the next preview to compare with.
import { defaultQuota } from "../../common/contract/heap";
import { MiB } from "../../common/values/quantity";
import { type Applied, storedRecovery } from "../preview/applied";
import {
  disks,
  hasExternal,
  heapMiB,
  isAccessUndecided,
  ownServiceName,
  requiresLogin,
  tenants,
} from "../spec/derived";
import type { Spec } from "../spec/schema";
import { fingerprint } from "./common";
import { memberTemplate } from "./stateful-set";

function network(spec: Spec): Applied["network"] {
  const { external, networkPolicy } = spec;
  const { nodePort, perMember, type, annotations, loadBalancerClass, sourceRanges } = external;
  const { namespaces, podLabels, cidrs } = networkPolicy;
  const listed = [
    ...namespaces.map((name) => `the namespace ${name}`),
    ...podLabels.map(
      (labels) =>
        `pods with ${Object.entries(labels)
          .map((pair) => pair.join("="))
          .join()}`,
    ),
    ...cidrs,
  ];
  const allowed = listed.length > 0 ? listed : ["the ensemble's own namespace"];
  const balancer = type === "LoadBalancer" ? { annotations, loadBalancerClass, sourceRanges } : undefined;
  return {
    external: { enabled: hasExternal(spec), isAskedFor: external.enabled, nodePort, perMember, balancer },
    allowed: networkPolicy.enabled ? allowed : undefined,
  };
}

function access(spec: Spec): Applied["access"] {
  const key = spec.kerberos?.required === undefined ? "allowAnonymous" : "kerberos.required";
  return { openedBy: requiresLogin(spec) ? undefined : key, isUndecided: isAccessUndecided(spec) };
}

export function applied(spec: Spec): Applied {
  const { tls } = spec;
  return {
    disks: disks(spec),
    serviceName: ownServiceName(spec),
    pods: fingerprint(memberTemplate(spec)),
    canary: spec.rollout.canary,
    ...storedRecovery(spec.recovery),
    tenants: Object.fromEntries(
      tenants(spec).map(({ name, auth, principals, passwordVersion, acceptPrevious }) => [
        name,
        fingerprint([auth, principals, passwordVersion, acceptPrevious]),
      ]),
    ),
    logins: Object.fromEntries(
      tenants(spec).map(({ name, auth, principals, passwordVersion, acceptPrevious, mayOpen }) => [
        name,
        { auth, mayOpen, principals, passwordVersion, acceptPrevious },
      ]),
    ),
    quotas: Object.fromEntries(tenants(spec).flatMap(({ name, quota }) => (quota ? [[name, quota]] : []))),
    defaultQuota: spec.settings.enforceQuota === "false" ? undefined : defaultQuota(heapMiB(spec) * MiB),
    access: access(spec),
    network: network(spec),
    tls: tls ? (tls.enabled ? "on" : "off") : "absent",
    backup: spec.backup && {
      beforeUpdates: spec.backup.beforeUpdates,
      ...(spec.backup.remote && { remote: spec.backup.remote }),
    },
    reconciledAt: spec.rollout.reconciledAt,
  };
}
