// The ways to run three members that the benchmark compares.
import { spawn } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Secret } from "kubernetes-types/core/v1";
import { read, unlessMissing } from "../support/api";
import { fourLetters } from "../support/client";
import { type Config, RARELY, STORAGE, ZONES } from "../support/ensemble";
import type { Credentials } from "../support/sasl";
import { kubectl, ROOT, run } from "../support/shell";
import { Stack } from "../support/stack";

export interface Subject {
  readonly namespace: string;
  readonly addresses: string[];
  /** Whether its rolling restart is known to expire a client's session at times. */
  readonly losesSessions?: boolean;
  deploy(): Promise<unknown>;
  roll(): Promise<unknown>;
  remove(): Promise<unknown>;
}

const addresses = (domain: string) =>
  [0, 1, 2].map((ordinal) => `zookeeper-${ordinal}.${domain}.svc.cluster.local:2181`);

let login: Credentials | undefined;
/** The contenders run one at a time, so a client has the login of the stack that was updated last. */
export const LOGGED_IN = { login: () => login };

/** From the Secret, since asking Pulumi for the output would add seconds to what is measured. */
async function readLogin(namespace: string) {
  const secret = await read<Secret>(`/api/v1/namespaces/${namespace}/secrets/zookeeper-login-v1`).catch(unlessMissing);
  return secret?.data && { username: atob(secret.data.username!), password: atob(secret.data.password!) };
}

export function handWritten(namespace: string, file = "baseline.yaml"): Subject {
  const rollout = (verb: string) => kubectl(`-n ${namespace} rollout ${verb} statefulset/zookeeper`);
  const manifest = readFileSync(join(__dirname, file), "utf8").replaceAll(".hadoop:", `.${namespace}:`);
  return {
    namespace,
    addresses: addresses(`zookeeper.${namespace}`),
    losesSessions: true,
    async deploy() {
      login = undefined;
      await kubectl(`create namespace ${namespace}`);
      await run("kubectl", ["-n", namespace, "apply", "-f", "-"], { input: manifest });
      await rollout("status");
    },
    roll: () => rollout("restart").then(() => rollout("status")),
    remove: () => kubectl(`delete namespace ${namespace}`),
  };
}

export const tuned = (namespace: string) => ({
  ...handWritten(namespace, "tuned.yaml"),
  addresses: addresses(namespace),
  losesSessions: false,
});

/** With the default resources. It calls the CLI itself, since the Automation API adds calls of its own. */
export async function thisProject(namespace: string, config: Config = {}) {
  const stack = await Stack.create(namespace, config, { namespace, zones: ZONES, storage: STORAGE, repair: RARELY });
  const pulumi = (change: Config, ...command: string[]) => {
    stack.config = { ...stack.config, ...change };
    stack.writeConfig();
    return stack.pulumi(...command);
  };
  const up = async (change: Config = {}) => {
    const printed = await pulumi(change, "up", "--yes", "--skip-preview");
    login = config.allowAnonymous ? undefined : await readLogin(namespace);
    return printed;
  };
  stack.outputs.connectString = addresses(namespace).join();
  return {
    stack,
    namespace,
    addresses: addresses(namespace),
    up,
    preview: () => pulumi({}, "preview"),
    deploy: () => up(),
    roll: () => up({ rollout: { restartedAt: new Date().toISOString() } }),
    remove: () => stack.automation.destroy(),
  };
}

/** What the tuned manifest costs a team that uses Pulumi anyway. */
export async function tunedByPulumi(namespace: string): Promise<Subject> {
  const project = await thisProject(namespace);
  project.stack.useProgram(join(__dirname, "smallest"));
  symlinkSync(join(ROOT, "node_modules"), join(project.stack.folder, "node_modules"));
  // The provider may take the StatefulSet's old status for the new, and end before the roll does.
  const rolled = () => kubectl(`-n ${namespace} rollout status statefulset/zookeeper`);
  return { ...project, roll: () => project.roll().then(rolled) };
}

/** Asks members by pod address, so that no failed look-up ends in the DNS cache that they depend on. */
export function watchModes(namespace: string) {
  const ips = new Map<string, string>();
  const output = '-o=jsonpath={.metadata.name} {.status.podIP}{"\\n"}';
  const watch = spawn("kubectl", ["-n", namespace, "get", "pods", "-l", "app=zookeeper", "--watch", output]);
  createInterface(watch.stdout).on("line", (line) => ips.set(...(line.split(" ") as [string, string])));
  const mode = async (ip?: string) =>
    ip ? /Mode: (\w+)/.exec(await fourLetters(`${ip}:2181`, "srvr").catch(() => ""))?.[1] : undefined;
  return {
    modes: () => Promise.all([0, 1, 2].map((ordinal) => mode(ips.get(`zookeeper-${ordinal}`)))),
    stop: () => watch.kill(),
  };
}
