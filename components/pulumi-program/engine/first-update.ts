// Works around a false dry run. From 4.29 the provider creates an object under one field manager, and updates it under
// another. It hands the fields over at the first real update, but not in that update's preview. So that dry run keeps
// every field that the update removes, and the API server may refuse the result. The provider skips the dry run of an
// object that has an unknown input, so such an input is added.
import * as pulumi from "@pulumi/pulumi";
import { HANDED_OVER_MANAGER, INPUTS_KEY, KEY_PREFIX } from "../../common/contract/names";
import { withAnnotations } from "../manifests/common";
import type { Found } from "./existing";
import { hasEngine } from "./hooks";

type Manifest = Partial<Pick<Found, "metadata" | "spec">>;

const SOURCE_RANGES_KEY = "service.beta.kubernetes.io/load-balancer-source-ranges";

/** For each kind, the fields that can make an object invalid if they stay while others change. */
const TROUBLESOME: Record<string, ((object: Manifest) => string[]) | undefined> = {
  // Only a LoadBalancer may have source ranges.
  Service: ({ metadata, spec }) => [
    ...(spec?.loadBalancerSourceRanges?.length ? ["loadBalancerSourceRanges"] : []),
    ...(metadata?.annotations?.[SOURCE_RANGES_KEY] ? [SOURCE_RANGES_KEY] : []),
  ],
  // No request may be above its limit.
  StatefulSet: ({ spec }) =>
    (spec?.template?.spec?.containers ?? []).flatMap(({ name, resources }) =>
      (["requests", "limits"] as const).flatMap((side) =>
        Object.keys(resources?.[side] ?? {}).map((key) => `${name} ${side} ${key}`),
      ),
    ),
};

/** Whether the dry run would keep a troublesome field that the real update removes. */
export function isDryRunFalse(kind: string, wanted: Manifest, live: Manifest | undefined): boolean {
  const fieldsOf = TROUBLESOME[kind];
  const isWithCreator = live?.metadata?.managedFields?.some(
    ({ manager, operation }) => manager === HANDED_OVER_MANAGER && operation === "Update",
  );
  // Our own inputs must have changed. Otherwise a field that a transform adds, which `wanted` lacks too, would show as
  // a change in every preview.
  const changes = live?.metadata?.annotations?.[INPUTS_KEY] !== wanted.metadata?.annotations?.[INPUTS_KEY];
  return Boolean(
    live && isWithCreator && changes && fieldsOf?.(live).some((field) => !fieldsOf(wanted).includes(field)),
  );
}

/**
 * Returns the manifest. If its dry run would be false, the manifest gets one more annotation, whose value is unknown.
 */
export function withoutFalseDryRun(kind: string, manifest: Manifest, live: () => Promise<Found | undefined>): object {
  if (!TROUBLESOME[kind] || !hasEngine() || !pulumi.runtime.isDryRun()) return manifest;
  // The lookup asks for all children at once, so it starts only when the component has registered them.
  const value = Promise.resolve()
    .then(live)
    .then((found) => (isDryRunFalse(kind, manifest, found) ? pulumi.runtime.unknownValue : undefined));
  return withAnnotations(manifest, { [`${KEY_PREFIX}no-dry-run`]: value as unknown as string });
}
