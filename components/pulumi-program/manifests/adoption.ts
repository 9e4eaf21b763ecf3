// The part of the goal that an old ensemble is checked against before it is adopted.
import type { Adoption } from "../../common/contract/adoption";
import { orderKey } from "../../common/contract/orders";
import { ordinals } from "../../common/contract/quorum";
import { summarize } from "../preview/template";
import { externalOrdinals } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { DEFAULT_SETTINGS } from "../spec/settings";
import { oneShotMetadata } from "./common";
import { externalService, headlessService, memberService } from "./services";
import { memberTemplate } from "./stateful-set";

export function adoption(spec: Spec): Adoption | undefined {
  const { recovery } = spec;
  if (!recovery.adopt) return undefined;
  return {
    key: orderKey("adopt", recovery.adopt.id),
    services: [
      headlessService(spec),
      ...ordinals(spec.replicas).map((ordinal) => memberService(spec, ordinal)),
      ...externalOrdinals(spec).map((ordinal) => externalService(spec, ordinal)),
    ],
    topologyKey: spec.storage.topologyKey,
    minorVersion: summarize(memberTemplate(spec)).minorVersion,
    settings: { ...DEFAULT_SETTINGS, ...spec.settings },
    mayExpose: spec.external.enabled,
    labels: {
      member: memberTemplate(spec).metadata?.labels,
      steward: oneShotMetadata(spec, "steward").labels,
      backup: oneShotMetadata(spec, "backup").labels,
    },
  };
}
