// The keys that fit the ensemble to a company's cluster.
import { z } from "zod";
import { POD_SPEC, readAs } from "./pod-types";
import * as v from "./values";

export const annotations = v.map(v.qualifiedKey, v.anyText);

export const env = v.map(
  z.string().regex(/^[A-Za-z_]\w*$/, "is not a variable's name. Use letters, digits and _."),
  v.anyText,
);

/** Matches the quotes that a shell would need, around a whole flag or around its value. */
const QUOTED = /(?<=^|[=\s])(["'])(.*?)\1(?=,?(?:\s|$))/;
const FLAG = new RegExp(`(?:${QUOTED.source}|(?!,?\\s+["']?-)[^])+|,?\\s+`, "g");

/**
 * Splits one text into flags. A flag may hold commas and spaces, so the text is split only before a hyphen, and never
 * inside quotes.
 */
function splitFlags(text: string): string[] {
  const parts = text.trim().match(FLAG) ?? [];
  return parts.filter((part) => !/^,?\s+$/.test(part)).map((flag) => flag.replace(QUOTED, "$2"));
}

export const jvmFlags = z.preprocess(
  (value) => (typeof value === "string" ? splitFlags(value) : value),
  z.array(
    v.text(/^-[^\p{Cc}]+$/u, "is not a JVM flag. Write one line that starts with a hyphen, such as -Xss512k."),
    "is not a list. Write it as [-Xss512k, -Da=b].",
  ),
);

export const podSpec = z.preprocess((value) => readAs(POD_SPEC, value), v.map(z.string(), z.unknown()));

export const runAsUser = z.preprocess(
  (value) => (typeof value === "string" ? value.toLowerCase() : value),
  v
    .text(/^(auto|[1-9]\d*)$/, "is neither auto nor a uid above 0. Use one of those.")
    .refine((uid) => !(Number(uid) >= 2 ** 31), "is past the largest uid. Use at most 2147483647."),
);

export const serviceAccount = v.section("ServiceAccount", {
  name: v.objectName.optional().describe("By default `<name>`. A change restarts the members one at a time."),
  create: v.flag.default(true).describe("Set to false to use an account that exists."),
  annotations: annotations
    .default({})
    .describe("On the created account. A member sees a change when it next restarts."),
});

const jobAmounts = v.section("JobAmounts", {
  cpu: v.cpu.optional().describe("Cores. By default the request is 100m, and the limit 1."),
  memory: v.size.optional().describe("By default the request is 96Mi, and the limit 256Mi."),
  "ephemeral-storage": v.size.optional().describe("Space on the node. A backup needs twice the data's size."),
});

export const jobs = v.section("Jobs", {
  resources: v
    .section("JobResources", {
      requests: jobAmounts.prefault({}).describe("What each is promised."),
      limits: jobAmounts.prefault({}).describe("What each may use."),
    })
    .prefault({})
    .describe("As in Kubernetes. A container that runs ZooKeeper has a member's memory instead."),
  allowSidecars: v.flag.default(false).describe("Lets a mesh inject its sidecar, which must be a native one."),
});

export const external = v.section("External", {
  enabled: v.flag
    .optional()
    .describe("Makes the outside Service. True by default, but an adoption makes a new one only if you set it."),
  type: v.oneOf("NodePort", "LoadBalancer").default("NodePort").describe("Its type."),
  nodePort: v.wholeNumber(30000, 32767, "a NodePort").optional().describe("By default Kubernetes assigns one."),
  hosts: v
    .list(v.host)
    .default([])
    .describe("Hosts for the external connect string. By default, the members' nodes or the balancers."),
  perMember: v.flag
    .default(false)
    .describe("Gives each member a Service of its own too, with `nodePort` + 1 + N if `nodePort` is set."),
  annotations: annotations.default({}).describe("On those Services, for your balancer's controller."),
  loadBalancerClass: v.qualifiedName.optional().describe("Picks that controller. A change makes new balancers."),
  sourceRanges: v.list(v.cidr).default([]).describe("The address ranges that the balancers let in. By default, all."),
});
