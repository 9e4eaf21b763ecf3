// What the provisioner and the resizer agree on.
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import type { PersistentVolume } from "kubernetes-types/core/v1";

export const DRIVER = "ebs.csi.aws.com";
/** The name of block-driver.sh. */
export const BLOCK_DRIVER = "sandbox/block";
export const PROVISIONED_BY = "pv.kubernetes.io/provisioned-by";
export const VOLUMES = "/api/v1/persistentvolumes";

export const claimPath = ({ namespace, name }: ObjectMeta): string =>
  `/api/v1/namespaces/${namespace}/persistentvolumeclaims/${name}`;

export const isOurs = (volume?: PersistentVolume): boolean =>
  volume?.metadata?.annotations?.[PROVISIONED_BY] === DRIVER;

export function bytes(quantity = "0"): number {
  const [, number, prefix, binary] = /^(.+?)([mkKMGTPE]?)(i?)$/.exec(quantity) ?? [];
  const power = prefix ? "m_KMGTPE".indexOf(prefix.replace("k", "K")) - 1 : 0;
  return Number(number) * (binary ? 1024 : 1000) ** power;
}
