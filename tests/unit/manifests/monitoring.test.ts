import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { ZooKeeperEnsemble } from "../../../components";
import { alerts } from "../../../components/pulumi-program/manifests/alerts";
import type { CustomManifest } from "../../../components/pulumi-program/manifests/certificate";
import { podMonitor } from "../../../components/pulumi-program/manifests/monitoring";
import { memberTemplate } from "../../../components/pulumi-program/manifests/stateful-set";
import { memberConfig } from "../../../components/pulumi-program/member-files/zoo-cfg";
import { mockResources, valueOf } from "../../support/mocks";
import { readPage } from "../../support/docs";
import { specOf } from "../../support/spec";

describe("monitoring", () => {
  it("makes the three objects, with the user's labels and in a namespace that is an Output", async () => {
    const registered = await mockResources();
    const metrics = { podMonitor: true, prometheusRule: true, dashboard: true, labels: { release: "mine" } };
    await valueOf(new ZooKeeperEnsemble("watched", { namespace: pulumi.output("late"), metrics }).connectString);
    const made = registered
      .map(({ inputs }) => inputs as Partial<CustomManifest>)
      .filter(({ metadata }) => metadata?.labels?.release === "mine");
    assert.deepEqual(made.map(({ kind }) => kind).sort(), ["ConfigMap", "PodMonitor", "PrometheusRule"]);
    assert.match(JSON.stringify(made), /leader_uptime\{namespace=\\"late\\"/);
  });

  it("scrapes the members at the port that zoo.cfg opens", () => {
    const spec = specOf({ metrics: { podMonitor: true } });
    const [endpoint] = (podMonitor(spec).spec as { podMetricsEndpoints: { port: string }[] }).podMetricsEndpoints;
    const port = memberTemplate(spec).spec?.containers[0]?.ports?.find(({ name }) => name === endpoint?.port);
    assert.match(memberConfig(spec), new RegExp(`^metricsProvider.httpPort=${port?.containerPort}$`, "m"));
  });

  it("expects backups only when they have a schedule", () => {
    const expects = (backup: object) => alerts(specOf({ backup })).some(({ alert }) => alert.includes("Backup"));
    assert.deepEqual([expects({ schedule: "@daily" }), expects({ keep: 1 })], [true, false]);
  });

  it("gives each alert the runbook entry that the docs list for it", () => {
    const page = readPage("docs/monitoring.md");
    for (const { alert, annotations } of alerts(specOf({ backup: { schedule: "@daily" } }))) {
      assert.ok(page.includes(`[\`${alert}\`](${annotations.runbook_url?.replace("docs/", "")})`), alert);
    }
  });
});
