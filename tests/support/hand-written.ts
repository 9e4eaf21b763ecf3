// An ensemble that something else has made.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { Pod } from "kubernetes-types/core/v1";
import { parseAllDocuments } from "yaml";
import { read } from "./api";
import { fourLetters } from "./client";
import { blocksOf } from "./docs";
import { type Ensemble, RARELY } from "./ensemble";
import { apply, kubectl, ROOT, run, until } from "./shell";

export const BASELINE = "tests/bench/baseline.yaml";
export const CHART = "tests/support/chart.yaml";
export const ADOPT = { adopt: { id: "move-in", statefulSet: "zookeeper" } };

/** The change of leader that ends an adoption, and one for each of the two rolls that then shut the peer ports. */
export const ADOPTION_ELECTIONS = 3;

/** What suits the baseline's claims, and its clients. */
export const adopting = (namespace: string) => ({
  namespace,
  allowAnonymous: true,
  storage: { size: "10Gi" },
  resources: { requests: { cpu: "10m", memory: "384Mi" } },
  repair: RARELY,
});

/** For a namespace of its own, and without its waits. */
function manifest(namespace: string, file: string, podSpec: object, edit: (text: string) => string) {
  const text = edit(readFileSync(join(ROOT, file), "utf8")).replaceAll(/\.hadoop\b/g, `.${namespace}`);
  const objects = parseAllDocuments(text).map((document) => document.toJS() as StatefulSet);
  const spec = objects[0]!.spec!;
  spec.podManagementPolicy = "Parallel";
  Object.assign(spec.template.spec!, { priorityClassName: undefined, ...podSpec });
  const [container] = spec.template.spec!.containers;
  Object.assign(container!, { startupProbe: undefined, resources: undefined });
  container!.readinessProbe!.periodSeconds = 2;
  return objects.map((object) => ({ ...object, metadata: { ...object.metadata, namespace } }));
}

/** Resolves to its pods' addresses. */
export function untilServing(namespace: string) {
  return until("three members that serve", async () => {
    const { items } = await read<{ items: Pod[] }>(`/api/v1/namespaces/${namespace}/pods`);
    const addresses = items.flatMap(({ metadata, status }) =>
      /^zookeeper-\d$/.test(metadata!.name!) ? `${status?.podIP}:2181` : [],
    );
    const answers = await Promise.all(addresses.map((address) => fourLetters(address, "srvr")));
    return answers.filter((answer) => answer.includes("Mode:")).length === 3 ? addresses : undefined;
  });
}

const deployed = new Map<string, object[]>();

export async function deployHandWritten(
  namespace: string,
  file = BASELINE,
  podSpec = {},
  edit = (text: string) => text,
) {
  deployed.set(namespace, manifest(namespace, file, podSpec, edit));
  await kubectl(`create namespace ${namespace}`);
  await apply(...deployed.get(namespace)!);
  await kubectl(`-n ${namespace} rollout status statefulset/zookeeper --timeout=300s`);
  return untilServing(namespace);
}

/** All that an adoption would change. */
export const objectsOf = async (ensemble: Ensemble) =>
  (await ensemble.list<StatefulSet>("sts,svc,pdb,netpol,pods")).flatMap(({ metadata, spec }) =>
    metadata?.labels?.["batch.kubernetes.io/job-name"] ? [] : [[metadata?.uid, metadata?.labels, spec]],
  );

export const podNames = (namespace: string, service = "zookeeper") =>
  [0, 1, 2].map((ordinal) => `zookeeper-${ordinal}.${service}.${namespace}.svc.cluster.local:2181`).join();

/** Runs the commands of the manual's way back, as they stand there. */
export async function goBack({ namespace, folder }: Ensemble) {
  const items = deployed.get(namespace);
  writeFileSync(join(folder, "old.yaml"), JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  const [script] = blocksOf("docs/migration.md", "The way back", "sh");
  await run("bash", ["-ec", script.replaceAll("-n hadoop", `-n ${namespace}`)], { cwd: folder });
}
