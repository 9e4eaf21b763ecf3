import type { Service, ServicePort } from "kubernetes-types/core/v1";
import { externalName, POD_NAME_LABEL, podName, PORTS } from "../../common/contract/names";
import { headlessName } from "../spec/derived";
import type { Spec } from "../spec/schema";
import { memberSelector, metadata, NO_AWAIT, type Strings, unlessEmpty } from "./common";

const port = (name: keyof typeof PORTS): ServicePort => ({ name, port: PORTS[name], targetPort: PORTS[name] });
const ALL_PORTS = [port("client"), port("peer"), port("election")];

function oneMember(spec: Spec, ordinal: number): Strings {
  return { ...memberSelector(spec), [POD_NAME_LABEL]: podName(spec, ordinal) };
}

export function headlessService(spec: Spec): Service {
  return {
    metadata: metadata(spec, headlessName(spec), NO_AWAIT),
    spec: { clusterIP: "None", publishNotReadyAddresses: true, selector: memberSelector(spec), ports: ALL_PORTS },
  };
}

/** A member's own Service. Its address outlives the pod, so no DNS cache delays a rejoin. */
export function memberService(spec: Spec, ordinal: number): Service {
  return {
    metadata: metadata(spec, podName(spec, ordinal), NO_AWAIT),
    spec: { type: "ClusterIP", publishNotReadyAddresses: true, selector: oneMember(spec, ordinal), ports: ALL_PORTS },
  };
}

/** The shared outside Service or, with an ordinal, that member's own. */
export function externalService(spec: Spec, ordinal?: number): Service {
  const { type, nodePort, annotations, loadBalancerClass, sourceRanges } = spec.external;
  return {
    metadata: metadata(spec, externalName(spec, ordinal), { ...annotations, ...NO_AWAIT }),
    spec: {
      type,
      selector: ordinal === undefined ? memberSelector(spec) : oneMember(spec, ordinal),
      ports: [{ ...port("client"), nodePort: nodePort && nodePort + 1 + (ordinal ?? -1) }],
      loadBalancerClass,
      loadBalancerSourceRanges: unlessEmpty(sourceRanges),
    },
  };
}
