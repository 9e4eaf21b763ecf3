// Reads an old member's settings from its own processes and files, since a chart writes its zoo.cfg only at start.
import type { PersistentVolumeClaim, Pod } from "kubernetes-types/core/v1";
import { PORTS } from "../../../../common/contract/names";
import { ask } from "../../../../common/zookeeper/connection";
import type { Kube } from "../../../access/kube";
import type { OldServer } from "../../plan/old-ensemble";

const MAIN_CLASS = "org.apache.zookeeper.server.quorum.QuorumPeerMain";

const pairs = (text: string, pattern: RegExp): Record<string, string> =>
  Object.fromEntries([...text.matchAll(pattern)].map(([, key = "", value = ""]) => [key, value.trim()]));

/** A key in zoo.cfg wins over a JVM flag, as it does in ZooKeeper. */
export function settingsIn(words: readonly string[], zooCfg: string): Record<string, string> {
  return {
    ...pairs(words.join("\n"), /^-D(?:zookeeper\.)?(.+?)=(.*)/gm),
    ...pairs(zooCfg, /^[ \t]*([^#!\s=:]+)[ \t]*[=: ](.*)/gm),
  };
}

function claimAt({ spec }: Pod, container: string, folder: string): string | undefined {
  const [mount] = (spec?.containers.find(({ name }) => name === container)?.volumeMounts ?? [])
    .filter(({ mountPath }) => `${folder}/`.startsWith(mountPath.replace(/\/?$/, "/")))
    .sort((a, b) => b.mountPath.length - a.mountPath.length);
  return spec?.volumes?.find(({ name }) => name === mount?.name)?.persistentVolumeClaim?.claimName;
}

export async function inspect(
  kube: Kube,
  pod: Pod,
  claims: ReadonlyMap<string | undefined, PersistentVolumeClaim>,
): Promise<OldServer> {
  let problem = "no container runs ZooKeeper";
  for (const { name: container } of pod.spec?.containers ?? []) {
    const run = (script: string, path = "sh"): Promise<string> =>
      kube.exec({ pod: pod.metadata?.name ?? "", container }, "sh", "-c", script, path);
    // A sidecar may have no shell.
    const processes = await run("cat /proc/[0-9]*/cmdline; true").catch(
      (error: Error) => void (problem = error.message),
    );
    const words = processes?.split("\0") ?? [];
    if (!words.includes(MAIN_CLASS)) continue;
    const settings = settingsIn(words, await run('cat "$0"', words[words.indexOf(MAIN_CLASS) + 1]));
    const { dataDir = "" } = settings;
    const [id, room, snapshots, status] = await Promise.all([
      run('cat "$0/myid"', dataDir),
      run('df -Pk "$0"', dataDir),
      run('stat -c %s "$0"/version-2/snapshot.*; true', dataDir),
      ask({ host: pod.status?.podIP ?? "", port: PORTS.client }, "srvr").catch(() => ""),
    ]);
    const { metadata, spec } = claims.get(claimAt(pod, container, dataDir)) ?? {};
    return {
      id: id.trim(),
      version: /^Zookeeper version: ([\d.]+)/m.exec(status)?.[1],
      settings,
      app: pod.metadata?.labels?.app,
      claim: spec && {
        name: metadata?.name ?? "",
        size: spec.resources?.requests?.storage ?? "",
        storageClass: spec.storageClassName,
        freeBytes: 1024 * Number(/(\d+) +\d+%/.exec(room)?.[1]),
        snapshotBytes: Math.max(0, ...snapshots.split("\n").map(Number)),
      },
    };
  }
  throw new Error(problem);
}
