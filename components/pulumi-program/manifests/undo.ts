import type { PodTemplateSpec } from "kubernetes-types/core/v1";
import { adminSecretName, backupName, ORDER_KEY, stewardName } from "../../common/contract/names";
import { momentOf, ORDER_VARIABLE } from "../../common/contract/undo";
import { heapMiB } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { catalog, withMembersMemory } from "./backup";
import * as common from "./common";
import { program } from "./programs";
import { fileAnnotations, serverMounts } from "./server-pod";

/** It holds the subtree in memory, so it is a pod of its own. The steward names its ConfigMap in the first volume. */
export function undoPod(spec: Spec, to: string): PodTemplateSpec {
  const isFromBackup = momentOf(to) === undefined;
  const files: common.Strings = isFromBackup ? { "catalog.js": program("catalog") } : {};
  const claimName = spec.backup?.storage.existingClaim ?? backupName(spec);
  const ofBackup = [
    ...serverMounts(spec, files).filter(({ path }) => path === "/config"),
    { path: "/backups", volume: { name: "backups", persistentVolumeClaim: { claimName } } },
    { path: "/scratch", volume: { name: "scratch", emptyDir: {} } },
  ];
  const mounts = [
    { path: "/steward", volume: { name: "steward" } },
    common.secretMount("admin", adminSecretName(spec)),
    ...(isFromBackup ? ofBackup : []),
  ];
  return {
    metadata: common.oneShotMetadata(spec, "undo", fileAnnotations(files)),
    spec: {
      ...common.oneShotBasics(spec),
      serviceAccountName: stewardName(spec),
      automountServiceAccountToken: true,
      volumes: mounts.map(({ volume }) => volume),
      initContainers: isFromBackup ? [catalog(spec, "choose", ofBackup)] : undefined,
      containers: [
        {
          ...common.CONTAINER_BASICS,
          name: "steward",
          image: spec.stewardImage,
          command: ["node", `--max-old-space-size=${heapMiB(spec)}`, "/steward/undo.js"],
          env: [common.fieldEnv(ORDER_VARIABLE, `metadata.annotations['${ORDER_KEY}']`)],
          resources: withMembersMemory(spec),
          volumeMounts: common.volumeMounts(mounts),
        },
      ],
    },
  };
}
