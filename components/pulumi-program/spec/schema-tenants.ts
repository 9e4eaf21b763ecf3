// The `tenants` section.
import { z } from "zod";
import * as v from "./values";

export const TENANT_KINDS = ["hdfs", "yarn", "hbase", "hive", "other"] as const;
const znode = v
  .text(/^(\/\w[-\w.]*)+$/, "is not a plain znode path. Write it like /rmstore.")
  .refine((path) => !/^\/zookeeper(\/|$)/.test(path), "belongs to ZooKeeper. Name a path of the tenant's.");

const quota = z.preprocess(
  (value, context) => {
    if (typeof value === "string" && value.trim().toLowerCase() === "none") return false;
    if (value === null || value === "" || v.isMap(value) || typeof v.asTruth(value) === "boolean") return value;
    const message = "is not a quota. Write none, or a map like {znodes: 200000, bytes: 64Mi}.";
    context.issues.push({ code: "custom", input: value, message });
    return {};
  },
  v.section("Quota", {
    enabled: v.flag.optional().describe("`false` means `quota: none`, for programs whose types allow no text there."),
    znodes: v
      .wholeNumber(1, 2 ** 31 - 1)
      .optional()
      .describe("The most znodes, counting the top one. By default it follows from the heap."),
    bytes: v.byteCount
      .optional()
      .describe("The most data in them, such as `64Mi`. By default it follows from the heap."),
  }),
);

export const tenants = v.map(
  z
    .string()
    .regex(
      /^(?!(zookeeper|super)$)[a-z]([-a-z0-9]{0,38}[a-z0-9])?$/,
      "is not a tenant's name. Use at most 40 lower-case letters, digits and inner hyphens, but not zookeeper or super.",
    ),
  v.section("Tenant", {
    kind: v
      .oneOf(...TENANT_KINDS)
      .optional()
      .describe("Decides the site files. By default, from the start of the name."),
    auth: v
      .oneOf("digest", "sasl", "open")
      .optional()
      .describe(
        "By default `sasl` if there are principals, `open` for HBase and Hive, else `digest`. Only a written `open` opens existing znodes.",
      ),
    principals: v
      .list(v.text(/^[-\w.]+$/, "is not a short principal name. Write nn for nn/host@REALM."))
      .default([])
      .describe("For `sasl`: the Kerberos principals, without host or realm. By default, the tenant's name."),
    passwordVersion: v.wholeNumber(1, 1_000_000).default(1).describe("Raise it by one for a new generated password."),
    acceptPrevious: v.flag.default(false).describe("Keeps the generated password of the version before working too."),
    copyFrom: v
      .list(znode)
      .default([])
      .describe("Znodes copied to the same path in the subtree when it is first made, such as `/rmstore`."),
    quota: quota
      .optional()
      .describe(
        "ZooKeeper refuses a write that would go past it. By default it follows from the heap. `none` lifts it.",
      ),
  }),
);
