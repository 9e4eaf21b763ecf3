// `bundle`: one archive for a bug report. It reads no Secret, and asks for no znode.
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Event, Pod } from "kubernetes-types/core/v1";
import { create } from "tar";
import { instanceSelector } from "../components/common/contract/names";
import type { Kubectl } from "./kubectl";
import { gather } from "./status/gather";
import { report } from "./status/report";

const KINDS = [
  "statefulsets",
  "pods",
  "persistentvolumeclaims",
  "services",
  "poddisruptionbudgets",
  "networkpolicies",
  "jobs",
  "cronjobs",
  "configmaps",
];
const LOG_LINES = 10_000;

type Parts = Record<string, () => Promise<string>>;

const asJson = (value: unknown): string => JSON.stringify(value, undefined, 2);

/**
 * Removes znode data and passwords from a log or an object. ZooKeeper logs data at the debug levels, and data with its
 * ACL when a digest differs. `settings` may hold a password.
 */
export function redacted(text: string): string {
  return text
    .split(/^(?=\d{4}-\d\d-\d\d[ T]|\{"time")/m)
    .filter((entry) => !/^(\S+ \S+ |\{"time":"[^"]*","level":")(DEBUG|TRACE)\b/.test(entry))
    .join("")
    .replace(/(,#|'digest,')[^,}\s\\"]+/g, "$1[left out]")
    .replace(/((?:password|secret)=)(?:[^\\"\n]|\\[^n])+/gi, "$1[left out]");
}

function logs(kubectl: Kubectl, { metadata, status }: Pod): Parts {
  const containers = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const entries = containers.flatMap(({ name, restartCount }) =>
    (restartCount > 0 ? [false, true] : [false]).map((previous) => {
      const args = [
        "logs",
        metadata?.name ?? "",
        `--container=${name}`,
        `--previous=${previous}`,
        `--tail=${LOG_LINES}`,
      ];
      const read = (): Promise<string> => kubectl.run(args, { timeoutSeconds: 20 });
      return [`logs/${metadata?.name}.${name}${previous ? ".previous" : ""}.log`, read] as const;
    }),
  );
  return Object.fromEntries(entries);
}

async function parts(kubectl: Kubectl): Promise<Parts> {
  const { name, namespace } = kubectl.target;
  const selector = `--selector=${instanceSelector(kubectl.target)}`;
  if ((await kubectl.list("configmaps,statefulsets", selector)).length === 0)
    throw new Error(
      `There is no ensemble ${name} in the namespace ${namespace}. Give --name, --namespace or --context.`,
    );
  const objects = KINDS.map((kind) => [`objects/${kind}.json`, async () => asJson(await kubectl.list(kind, selector))]);
  const pods = await kubectl.list<Pod>("pods", selector);
  // Events are matched by name, because pods that no longer exist have Events too.
  const isOurs = ({ involvedObject }: Event): boolean => `-${involvedObject.name}-`.includes(`-${name}-`);
  return {
    ...(Object.fromEntries(objects) as Parts),
    ...Object.fromEntries(pods.flatMap((pod) => Object.entries(logs(kubectl, pod)))),
    "events.json": async () => asJson((await kubectl.list<Event>("events")).filter(isOurs)),
    "status.json": async () => asJson(report(await gather(kubectl))),
    "versions.json": () => kubectl.run(["version", "-o=json"], { timeoutSeconds: 20 }),
  };
}

export async function bundle(kubectl: Kubectl, output?: string): Promise<void> {
  const name = `${kubectl.target.name}-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}`;
  const file = output ?? `${name}.tar.gz`;
  if (existsSync(file) || !existsSync(dirname(file)))
    throw new Error(`--output: ${file} exists already, or its folder does not. Name a new file.`);
  const cwd = mkdtempSync(join(tmpdir(), "pulumi-zookeeper-"));
  try {
    for (const [path, read] of Object.entries(await parts(kubectl))) {
      // A bundle is made when something is broken, so a part that cannot be read is replaced by the error.
      const text = await read().catch(({ message }: Error) => {
        console.error(`${path} could not be read: ${message}`);
        return `Could not be read: ${message}\n`;
      });
      mkdirSync(dirname(join(cwd, name, path)), { recursive: true });
      writeFileSync(join(cwd, name, path), redacted(text));
    }
    await create({ file, cwd, gzip: true, portable: true }, [name]);
  } finally {
    rmSync(cwd, { recursive: true });
  }
  console.log(
    `Wrote ${file}. It names hosts, addresses and some znodes' paths, so look through it before you share it.`,
  );
}
