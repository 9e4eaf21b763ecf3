// The pods that the command starts for itself.
import { setTimeout as pause } from "node:timers/promises";
import type { Job } from "kubernetes-types/batch/v1";
import type { Event, PersistentVolumeClaim, Pod } from "kubernetes-types/core/v1";
import { TIMERS } from "../components/common/contract/timers";
import { diagnose } from "../components/common/diagnosis/pod";
import { START_SECONDS } from "../components/common/diagnosis/start-failure";
import type { Kubectl } from "./kubectl";

/** If the command is killed, its pod ends by itself after this long. */
export const POD_SECONDS = 4 * 3600;

/** Why the pod has failed or will not start. Absent while it may still start. */
export async function whyPodFails(
  kubectl: Kubectl,
  pod: Pod | undefined,
  started: number,
  job?: Job,
): Promise<string | undefined> {
  const claimName = pod?.spec?.volumes?.find(({ name }) => name === "backups")?.persistentVolumeClaim?.claimName;
  const isSlow = Date.now() - started > 5000 && (pod?.status?.phase ?? "Pending") === "Pending";
  const [events, claim] = await Promise.all([
    isSlow ? kubectl.list<Event>("events") : [],
    isSlow && claimName ? kubectl.get<PersistentVolumeClaim>("pvc", claimName) : undefined,
  ]);
  const times = { now: Date.now(), watchingSince: started, graceSeconds: TIMERS.graceSeconds };
  const evidence = { pod, claim, events, ...times, ownerUid: job?.metadata?.uid };
  const late = isSlow && Date.now() - started > START_SECONDS * 1000;
  const cause = diagnose(evidence);
  if (cause && !cause.mayPass) return cause.message;
  return late ? `did not start in ${START_SECONDS} s.${cause ? ` It ${cause.message}` : ""}` : undefined;
}

/** Starts a pod, gives `work` its name, and deletes it. */
export async function withPod<Result>(
  kubectl: Kubectl,
  pod: Pod,
  work: (name: string) => Promise<Result>,
): Promise<Result> {
  const spec = { ...pod.spec, restartPolicy: "Never", terminationGracePeriodSeconds: 1 };
  const name = await kubectl.create({ apiVersion: "v1", kind: "Pod", ...pod, spec });
  const remove = (): Promise<string> => kubectl.run(["delete", "pod", name, "--ignore-not-found", "--wait=false"]);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"])
    process.once(signal, () => void remove().finally(() => process.exit(130)));
  try {
    for (const started = Date.now(); ; await pause(300)) {
      const found = await kubectl.get<Pod>("pod", name);
      if (found?.status?.phase === "Running") return await work(name);
      const message = found ? await whyPodFails(kubectl, found, started) : "was deleted. Try again.";
      if (message) throw new Error(`The pod ${name} ${message}`);
    }
  } finally {
    await remove();
  }
}
