// `shell`: ZooKeeper's own shell. It gets a pod of its own, since a second JVM could push a member past its memory.
import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { clearLine, createInterface, cursorTo } from "node:readline";
import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { Pod } from "kubernetes-types/core/v1";
import type { Goal } from "../components/common/contract/goal";
import { STEWARD_USER } from "../components/common/contract/logins";
import { loginVersions, protocolOf, requiredPrincipal, serverOf } from "../components/common/contract/member";
import * as names from "../components/common/contract/names";
import { ordinals } from "../components/common/contract/quorum";
import { goalOf, statefulSetOf } from "./ensemble";
import { type Kubectl, scriptArguments } from "./kubectl";
import { POD_SECONDS, withPod } from "./pods";

/**
 * The shell's pod is a member's pod without its disk, probes and sidecars, and without the label that Services select.
 */
function shellPod(
  { metadata: { name = "", uid = "" } = {}, spec: set }: StatefulSet,
  { shell }: Goal,
  secretName: string,
): Pod {
  const { metadata, spec } = set?.template ?? {};
  const { image, securityContext, volumeMounts = [] } = serverOf({ spec }) ?? {};
  const isNeeded = (volume: { name: string }): boolean =>
    ["config", "tmp", "tls", "kerberos", "admin"].includes(volume.name);
  return {
    metadata: {
      generateName: `${name}-shell-`,
      labels: shell.metadata.labels,
      annotations: { ...metadata?.annotations, ...shell.metadata.annotations },
      ownerReferences: [{ apiVersion: "apps/v1", kind: "StatefulSet", name, uid }],
    },
    spec: {
      ...spec,
      affinity: { nodeAffinity: spec?.affinity?.nodeAffinity },
      topologySpreadConstraints: undefined,
      initContainers: undefined,
      priorityClassName: undefined,
      volumes: [
        ...(spec?.volumes ?? []).filter(isNeeded),
        { name: "login", secret: { secretName, defaultMode: 0o440 } },
      ],
      containers: [
        {
          name: "zookeeper",
          image,
          securityContext,
          command: ["sleep", `${POD_SECONDS}`],
          resources: shell.resources,
          volumeMounts: [...volumeMounts.filter(isNeeded), { name: "login", mountPath: "/login" }],
        },
      ],
    },
  };
}

/**
 * Quotes the words for ZooKeeper's shell, which splits a line at spaces, and has two kinds of quotes but no escapes.
 */
export function commandLine(words: readonly string[]): string {
  const quoted = (word: string): string => {
    if (/^[^\s"']\S*$/.test(word)) return word;
    const quote = ['"', "'"].find((one) => !word.includes(one));
    if (quote && !/[\r\n]/.test(word)) return quote + word + quote;
    throw new Error(`ZooKeeper's shell cannot take ${JSON.stringify(word)}: a line break, or both kinds of quotes.`);
  };
  return words.map(quoted).join(" ");
}

/** Provides the prompt, line editing and history, because the shell in the pod has no terminal. */
function converse({ stdin, stdout, stderr }: ChildProcessWithoutNullStreams, prompt: string): () => void {
  const terminal = createInterface({ input: process.stdin, output: process.stdout, prompt });
  let isOpen = true;
  for (const input of [stdout, stderr]) {
    createInterface({ input }).on("line", (line) => {
      cursorTo(process.stdout, 0);
      clearLine(process.stdout, 0);
      console.log(line);
      if (isOpen) terminal.prompt(true);
    });
  }
  terminal.on("line", (line) => stdin.write(`${line}\n`, () => isOpen && terminal.prompt()));
  terminal.on("close", () => (isOpen = false)).on("close", () => stdin.end());
  terminal.prompt();
  return () => terminal.close();
}

export async function shell(kubectl: Kubectl, tenantName: string | undefined, words: string[]): Promise<void> {
  const line = commandLine(words);
  const statefulSet = await statefulSetOf(kubectl);
  const goal = await goalOf(kubectl);
  const tenant = goal.tenants.find(({ name }) => name === tenantName);
  if (tenantName !== undefined && !tenant) {
    const known =
      goal.tenants
        .map(({ name }) => name)
        .sort()
        .join(", ") || "none";
    throw new Error(`--tenant: there is no tenant "${tenantName}". The tenants are: ${known}.`);
  }
  const user = tenant?.auth === "digest" ? tenant.name : undefined;
  if (tenant && !user) console.error(`${tenant.name} has no password, so you are the super user in its subtree.`);
  const hosts = ordinals(statefulSet.spec?.replicas ?? 1).map(
    (ordinal) => `${names.memberHost(goal, ordinal)}:${names.PORTS.client}`,
  );
  const template = statefulSet.spec?.template;
  const servers = hosts.join() + (tenant ? `/${tenant.name}` : "");
  // The shell logs in even if the template needs no login. While allowAnonymous is being rolled out, some members still
  // do.
  const login = requiredPrincipal(template) ?? (loginVersions(template).length > 0 ? STEWARD_USER : "");
  const args = [servers, user ?? "super", protocolOf(template) ?? "plaintext", login];
  const pod = shellPod(statefulSet, goal, user ? names.tenantSecretName(goal, user) : names.adminSecretName(goal));

  await withPod(kubectl, pod, async (name) => {
    const child = await kubectl.start(scriptArguments(name, [join(__dirname, "shell.sh")], args, true));
    // After `quit` the shell closes its input, and a further write would be an error.
    child.stdin.on("error", () => undefined);
    const isInteractive = !line && process.stdin.isTTY;
    const end = isInteractive ? converse(child, `${user ?? "super"}@${goal.name}> `) : () => process.stdin.destroy();
    if (!isInteractive) {
      child.stdout.pipe(process.stdout);
      child.stderr.pipe(process.stderr);
      // Without `printwatches off`, the end of the session would be printed after the answer.
      if (line) child.stdin.end(`printwatches off\n${line}`);
      else process.stdin.pipe(child.stdin);
    }
    [process.exitCode] = (await once(child, "close")) as [number];
    end();
  });
}
