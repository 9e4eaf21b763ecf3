// The objects that several commands start from.
import type { StatefulSet } from "kubernetes-types/apps/v1";
import type { ConfigMap, Pod } from "kubernetes-types/core/v1";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import { type Goal, GOAL_FILE, GOAL_VERSION, TENANTS_FILE } from "../components/common/contract/goal";
import { instanceSelector, recordName } from "../components/common/contract/names";
import type { EnsembleRecord } from "../components/common/contract/record";
import { decode } from "../components/common/contract/record-format";
import type { Kubectl } from "./kubectl";

export function newest<Item extends { metadata?: ObjectMeta }>(items: readonly Item[]): Item | undefined {
  const created = ({ metadata }: Item): string => metadata?.creationTimestamp ?? "";
  return items.toSorted((a, b) => created(a).localeCompare(created(b))).at(-1);
}

export const phaseOf = ({ spec }: Pick<Pod, "spec"> = {}): string | undefined =>
  spec?.containers.find(({ name }) => name === "steward")?.command?.at(-1);

/**
 * The newest of the stewards' pods or Jobs. Converge wins a tie, since it may be made in the same second as its
 * prepare.
 */
export function newestSteward<Item extends { metadata?: ObjectMeta }>(
  items: readonly Item[],
  podOf: (item: Item) => Pick<Pod, "spec"> | undefined,
): Item | undefined {
  const rank = (item: Item): number => Number(phaseOf(podOf(item)) === "converge");
  return newest(items.toSorted((a, b) => rank(a) - rank(b)));
}

export async function statefulSetOf(kubectl: Kubectl): Promise<StatefulSet> {
  const { name, namespace } = kubectl.target;
  const found = await kubectl.get<StatefulSet>("statefulset", name);
  if (found) return found;
  throw new Error(
    `There is no StatefulSet ${name} in the namespace ${namespace}. Run pulumi up, or give --name, --namespace or --context.`,
  );
}

/**
 * Resolves to nothing if the record is damaged. The steward reports that, and the members' state can still be shown.
 */
export async function recordOf(kubectl: Kubectl): Promise<EnsembleRecord | undefined> {
  const object = await kubectl.get<ConfigMap>("configmap", recordName(kubectl.target));
  return Promise.resolve(object?.data?.state)
    .then(decode)
    .catch(() => undefined);
}

const configMapsOf = (kubectl: Kubectl): Promise<ConfigMap[]> =>
  kubectl.list<ConfigMap>("configmaps", `--selector=${instanceSelector(kubectl.target)}`);
const newestWith = (file: string, maps: ConfigMap[]): ConfigMap | undefined =>
  newest(maps.filter(({ data }) => data?.[file]));

export function needsUpgrade({ target }: Kubectl): never {
  throw new Error(
    `An earlier release deployed ${target.name} in the namespace ${target.namespace}. Upgrade the stack first: run pulumi up with this release.`,
  );
}

/** What the last update that began has given the steward. */
export async function stewardFilesOf(kubectl: Kubectl): Promise<{ configMap: ConfigMap; goal: Goal }> {
  const maps = await configMapsOf(kubectl);
  const [configMap, ofTenants] = [GOAL_FILE, TENANTS_FILE].map((file) => newestWith(file, maps));
  if (!configMap) {
    // A mistyped name or namespace gets its own message.
    await statefulSetOf(kubectl);
    throw new Error("The steward's ConfigMap is gone. Run pulumi up --refresh.");
  }
  const goal = JSON.parse(configMap.data?.[GOAL_FILE] ?? "") as Goal;
  if (goal.version !== GOAL_VERSION) needsUpgrade(kubectl);
  const tenants = JSON.parse(ofTenants?.data?.[TENANTS_FILE] ?? "[]") as Goal["tenants"];
  return { configMap, goal: { ...goal, tenants } };
}

export const goalOf = async (kubectl: Kubectl): Promise<Goal> => (await stewardFilesOf(kubectl)).goal;
