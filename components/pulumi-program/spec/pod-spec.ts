// What `podSpec` may hold. The API server checks the rest in preview.
import type { PodSpec } from "kubernetes-types/core/v1";
import { CLIENT_LOGINS_VOLUME, PEER_LOGIN_VOLUME } from "../../common/contract/logins";
import { DATA_VOLUME, PORTS, PRIVATE_PORT } from "../../common/contract/names";
import type { Problem } from "../../common/values/problems";
import { refusal, type Refusals, VARIABLES } from "./escape-hatches";
import { POD_SPEC, typeAt, typeProblem } from "./pod-types";
import type { Spec } from "./schema";
import { isMap } from "./values";

/** The cast is safe once `podSpecProblems` has found no problem. */
export const overlayOf = (spec: Spec): Partial<PodSpec> => spec.podSpec;

const OWN_VOLUMES = ["config", "record", "tmp", "tls", "admin", "kerberos", PEER_LOGIN_VOLUME, CLIENT_LOGINS_VOLUME];
const OWN_PATHS = new RegExp(`^/*((data|apache-zookeeper[^/]*|${OWN_VOLUMES.join("|")})(/|$)|$)`);

const OPEN_FIELDS = `affinity automountServiceAccountToken containers dnsConfig dnsPolicy enableServiceLinks hostAliases
  hostUsers initContainers os runtimeClassName schedulerName securityContext terminationGracePeriodSeconds
  topologySpreadConstraints volumes`.split(/\s+/);
const SERVER = "containers\\.zookeeper";
const SIDECAR = "(initContainers|containers)\\.[^.]+";

/** The refused fields, by path. In a path, a list's item is written as its name. */
const PATHS: Refusals = Object.entries({
  "nodeSelector|tolerations": "has a key of its own, which the Jobs follow too. Use the placement section.",
  nodeName: "would put every member on one node. Use placement.nodeSelector.",
  "priority(ClassName)?|preemptionPolicy": "has a key of its own. Use the priorityClass section.",
  imagePullSecrets: "has a key of its own. Use imagePullSecrets.",
  "serviceAccount(Name)?": "has a key of its own. Use serviceAccount.name.",
  "hostNetwork|hostname|subdomain": "would change the members' addresses. Remove it, and use the external section.",
  "hostPID|shareProcessNamespace|restartPolicy|activeDeadlineSeconds": "would change how a member stops. Remove it.",
  readinessGates: "would change when a member counts as ready. Remove it.",
  [`(${SERVER}\\.)?resources`]: "decides the heap. Use resources.",
  [`(${SERVER}\\.)?securityContext\\.(runAs(User|Group)|fsGroup)`]: "must suit the backups too. Use runAsUser.",
  "initContainers\\.zookeeper": "has the member's own name. Use another.",
  [`${SERVER}\\.image`]: "has a key of its own. Use image.",
  [`${SERVER}\\.(command|args|workingDir|lifecycle)`]: "would change the command. Use jvmFlags, env or settings.",
  [`${SERVER}\\.\\w+Probe`]:
    "would change the probes, which rolling restarts depend on. For more time, use rollout.timeoutSeconds.",
  [`${SERVER}\\.ports`]: "would change the ports. Use the external or metrics section.",
  [`${SERVER}\\.envFrom`]: "would set variables that cannot be checked. List each under env, with valueFrom.",
  [`${SERVER}\\.(?!(name|env|volumeMounts|imagePullPolicy|securityContext)$)[^.]+`]:
    "is not open. Use one of: env, volumeMounts, imagePullPolicy, securityContext.",
  [`(volumes|${SIDECAR}\\.volume(Mounts|Devices))\\.${DATA_VOLUME}`]:
    "is the data volume, which only the member may use. Use the storage and backup sections.",
  [`(volumes|${SIDECAR}\\.volumeMounts)\\.(${OWN_VOLUMES.join("|")})`]:
    "is a volume of the member's. Use another name.",
  "(.*\\.)?\\$.*": "is a merge directive, which could remove what the member needs. Remove it.",
  [`(?!(${OPEN_FIELDS.join("|")})$)[^.]+`]: `is not open. Use one of: ${OPEN_FIELDS.join(", ")}.`,
}).map(([path, why]) => [new RegExp(`^(${path})$`), why]);

const NAMED_LISTS = new RegExp(`^(containers|initContainers|volumes|${SIDECAR}\\.(env|volumeMounts))$`);

function shapeProblem(path: string, value: unknown): string | undefined {
  if (!NAMED_LISTS.test(path)) return undefined;
  const items = Array.isArray(value) && value.every(isMap) ? value : undefined;
  if (!items?.every(({ name }) => typeof name === "string"))
    return "is not a list whose items each have a name. Add one.";
  const isTwice = !path.includes(".") && new Set(items.map(({ name }) => name)).size < items.length;
  return isTwice ? "has a name twice. Merge the two items." : undefined;
}

function valueProblem(spec: Spec, path: string, value: unknown): string | undefined {
  const is = (pattern: string): boolean => new RegExp(`^${pattern}$`).test(path);
  const { metrics, ...always } = PORTS;
  const ports: unknown[] = [...Object.values(always), PRIVATE_PORT, ...(spec.metrics.enabled ? [metrics] : [])];
  const variable = is(`${SERVER}\\.env\\.\\w+`) ? (path.split(".").at(-1) ?? "") : undefined;
  if (variable) return variable in spec.env ? "is in env too. Keep one." : refusal(VARIABLES, variable);
  if (path === "terminationGracePeriodSeconds" && !(Number(value) >= 1))
    return "would let Kubernetes forget a pod whose member still runs, and a restore needs every member stopped. Use 1 or more.";
  if (path === "dnsPolicy" && value === "Default") return "would hide the other members' names. Use dnsConfig.";
  if (is(`${SERVER}\\.volumeMounts\\..*\\.mountPath`) && OWN_PATHS.test(String(value)))
    return "would cover the member's own files. Mount it elsewhere.";
  if (is("volumes\\..*\\.claimName") && String(value).startsWith(`${DATA_VOLUME}-`))
    return "is a member's disk. Use the storage and backup sections.";
  if (is(`${SIDECAR}\\.ports\\..*\\.containerPort`) && ports.includes(Number(value)))
    return "is a port of the member's. Use another.";
  const lacksImage = is(SIDECAR) && !is(SERVER) && isMap(value) && !value.image;
  return lacksImage ? "has no image. Set one, or name the container zookeeper to add to the member's." : undefined;
}

function problemsBelow(spec: Spec, parent: string, type: string, tree: unknown): Problem[] {
  if (typeof tree !== "object" || tree === null) return [];
  return Object.entries(tree).flatMap(([key, value]: [string, unknown]) => {
    const step = Array.isArray(tree) && isMap(value) && typeof value.name === "string" ? value.name : key;
    const path = parent ? `${parent}.${step}` : step;
    const why =
      refusal(PATHS, path) ??
      shapeProblem(path, value) ??
      typeProblem(type, key, value) ??
      valueProblem(spec, path, value);
    const shown = JSON.stringify(value).replace(/(?<=^.{60}).+/, "…");
    return why
      ? [{ key: `podSpec.${path}`, message: `${shown} ${why}` }]
      : problemsBelow(spec, path, typeAt(type, key), value);
  });
}

export const podSpecProblems = (spec: Spec): Problem[] => problemsBelow(spec, "", POD_SPEC, spec.podSpec);
