import type { Ensemble } from "./ensemble";
import { apply, kubectl, until } from "./shell";

const inZone = (zone: string) => `-l topology.kubernetes.io/zone=${zone}`;

export const cordon = (zone: string) => kubectl(`cordon ${inZone(zone)}`);
export const uncordonAll = () => kubectl("uncordon -l topology.kubernetes.io/zone");

/** Plays an autoscaler while `work` runs: the zone has no node until member 0's next pod has waited this long. */
export async function whileScalingUp<T>(ensemble: Ensemble, zone: string, seconds: number, work: () => Promise<T>) {
  const known = new Set((await ensemble.pods()).map(({ metadata }) => metadata?.uid));
  let readyTime = Infinity;
  const isNodeReady = async () => {
    const { name, namespace, uid } = (await ensemble.pod(0)).metadata!;
    if (known.has(uid)) return Date.now() > readyTime;
    await apply({
      ...{ apiVersion: "v1", kind: "Event", metadata: { name: `scale-up.${uid}`, namespace } },
      involvedObject: { kind: "Pod", name, namespace, uid },
      reason: "TriggeredScaleUp",
      message: `pod triggered scale-up: [{${zone} 0->1 (max: 3)}]`,
      lastTimestamp: new Date().toISOString(),
    });
    known.add(uid);
    readyTime = Date.now() + seconds * 1000;
    return false;
  };
  await cordon(zone);
  const [result] = await Promise.all([work(), until("the new node", isNodeReady, seconds + 120).finally(uncordonAll)]);
  return result;
}
