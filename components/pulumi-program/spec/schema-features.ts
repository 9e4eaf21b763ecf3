// The sections that are off until they are set.
import { z } from "zod";
import { scheduleProblem } from "./cron";
import { annotations } from "./schema-platform";
import * as v from "./values";

const remote = v.section("BackupRemote", {
  url: v.bucketUrl.describe(
    "`s3://`, `gs://` or `azblob://`, then a bucket that exists, and a prefix for this ensemble alone. GCS and Azure are untested.",
  ),
  endpoint: v
    .text(
      /^https?:\/\/([-\w.]+|\[[\da-f:]+\])(:\d+)?(\/[-\w./]*)?$/i,
      "is not an address. Write it like https://s3.example.com:9000, and keep credentials in the Secret.",
    )
    .optional()
    .describe(
      "For an S3 store other than Amazon's. For Azure, which is untested, `https://ACCOUNT.blob.core.windows.net`.",
    ),
  region: v
    .text(/^[-\w]+$/, "is not a region. Write it like us-west-2.")
    .optional()
    .describe("For S3."),
  secretName: v.objectName
    .optional()
    .describe(
      "A Secret of variables, such as `AWS_ACCESS_KEY_ID`, and of any `ca.crt` to trust. Without keys, the pod's identity is used.",
    ),
  serviceAccount: v
    .section("BucketAccount", {
      annotations: annotations.default({}).describe("On the account `<name>-bucket-access`, such as a role's ARN."),
      existing: v.objectName.optional().describe("An account of your own, in place of that one."),
    })
    .optional()
    .describe("For workload identity, which is untested. Only backups and restores run under this account."),
  keep: v.wholeNumber(1, 1000).optional().describe("As `backup.keep`, which is its default, for the bucket."),
  takeOver: v
    .text(/^zk-[\da-f]{12}$/, "is not an owner's id. Copy it from the error that names the owner.")
    .optional()
    .describe("The id of an ensemble that is gone, whose prefix this one is to write to."),
  image: v.image.default("rclone/rclone:1.73.3").describe("rclone's official image, or a mirror of it."),
});

const schedule = (zoneKey?: string): z.ZodType<string> =>
  v.line.refine((text) => !scheduleProblem(text), { error: ({ input }) => scheduleProblem(String(input), zoneKey) });

export const repair = v.section("Repair", {
  enabled: v.flag.default(true).describe("Makes the CronJob `<name>-repair`."),
  schedule: schedule().default("*/5 * * * *").describe("A cron schedule, in UTC."),
  replaceLostDisksAfterMinutes: v
    .wholeNumber(1, 43_200)
    .optional()
    .describe("Deletes a PVC whose volume, or whose volume's only node, has been gone for this long. Off unless set."),
  clearSetAside: v.flag
    .default(true)
    .describe("Lets a member delete set-aside data when its disk is filling, or when it cannot start otherwise."),
});

export const backup = v.section("Backup", {
  schedule: schedule("backup.timeZone")
    .optional()
    .describe("A cron schedule. Without one, backups are taken only by hand and before updates."),
  timeZone: v.timeZone.optional().describe("The schedule's zone, such as `Europe/Berlin`. By default UTC."),
  keep: v
    .wholeNumber(1, 1000)
    .default(3)
    .describe("How many of the newest scheduled, manual and imported backups are kept."),
  keepSafetyCopies: v
    .wholeNumber(1, 1000)
    .optional()
    .describe("How many backups from before updates are kept, and how many from before restores. By default `keep`."),
  beforeUpdates: v.flag
    .default(true)
    .describe("Takes a backup before a member is restarted or removed, and before a restore."),
  storage: v
    .section("BackupStorage", {
      size: v.size.optional().describe("By default `storage.size`. It grows in place."),
      storageClassName: v.objectName.optional().describe("By default, member 0's class. Used when the PVC is created."),
      existingClaim: v.objectName.optional().describe("A PVC of your own, in place of `<name>-backup`."),
    })
    .prefault({})
    .describe("The backup volume. It outlives the stack, unless its namespace is deleted."),
  remote: remote.optional().describe("A bucket that every backup is also copied to."),
});

export const tls = v.section("Tls", {
  enabled: v.flag.default(true).describe("To turn TLS off, set this to false first. The section can go afterwards."),
  secretName: v.objectName
    .optional()
    .describe("A `kubernetes.io/tls` Secret that also has `ca.crt`. With an issuer, `<name>-tls` by default."),
  issuer: v
    .section("Issuer", {
      name: v.objectName.describe("The issuer's name."),
      kind: v
        .text(/^[A-Z]\w+$/, "is not a kind. Use Issuer or ClusterIssuer.")
        .default("Issuer")
        .describe("Its kind."),
      group: v.objectName.default("cert-manager.io").describe("Its API group."),
    })
    .optional()
    .describe("A cert-manager issuer, for which the component makes the Certificate."),
  allowPlaintext: v.flag.default(false).describe("Lets clients without TLS use the same port, during a migration."),
  requireClientCertificate: v.flag.default(false).describe("Refuses TLS clients that show no certificate of the CA."),
});

export const kerberos = v.section("Kerberos", {
  principal: v
    .text(/^[-\w.]+\/[-\w.]+@[-\w.]+$/, "is not a service principal. Write it like zookeeper/zookeeper@EXAMPLE.COM.")
    .describe("The one service principal of all members."),
  keytabSecretName: v.objectName.describe("A Secret with the principal's keytab under the key `keytab`."),
  krb5Conf: v.anyText.describe("The text of krb5.conf."),
  required: v.flag
    .optional()
    .describe(
      "Closes the session of any client that has not logged in with Kerberos. True unless `allowAnonymous` is.",
    ),
});

export const networkPolicy = v.section("NetworkPolicy", {
  enabled: v.flag.default(true).describe("True once the section is set."),
  namespaces: v
    .list(v.dnsLabel)
    .default([])
    .describe("Namespaces whose pods may connect. With no list set, the ensemble's own."),
  podLabels: v
    .list(v.labels)
    .default([])
    .describe("Sets of labels. A pod in the ensemble's namespace that has one may connect."),
  cidrs: v
    .list(v.cidr)
    .default([])
    .describe("Address ranges that may connect. NodePort clients arrive from a node's address."),
  metricsNamespaces: v.list(v.dnsLabel).default([]).describe("Namespaces whose pods may read the metrics port."),
});

export const metrics = v.section("Metrics", {
  enabled: v.flag
    .default(true)
    .describe("Serves metrics on port 7000. True once the section is set. A change restarts the members."),
  podMonitor: v.flag.default(false).describe("Makes a PodMonitor for the Prometheus Operator."),
  prometheusRule: v.flag.default(false).describe("Makes a PrometheusRule with the alerts."),
  runbookUrl: v
    .text(
      /^https?:\/\/[^\s#{}]+$/,
      "is not the address of a page. Write it like https://example.com/runbook.md, with no #.",
    )
    .optional()
    .describe("Where your people can open docs/runbook.md. Each alert's `runbook_url` is this address and a heading."),
  dashboard: v.flag.default(false).describe("Makes a ConfigMap with a dashboard, labelled for Grafana's sidecar."),
  labels: v.labels
    .default({})
    .describe("Labels on the PodMonitor, the PrometheusRule and the dashboard, for your Prometheus's selectors."),
});
