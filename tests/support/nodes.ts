import { kubectl } from "./shell";

const inZone = (zone: string) => `-l topology.kubernetes.io/zone=${zone}`;

export const cordon = (zone: string) => kubectl(`cordon ${inZone(zone)}`);
export const uncordonAll = () => kubectl("uncordon -l topology.kubernetes.io/zone");
