import type { Service, ServicePort } from "kubernetes-types/core/v1";
import { podName, PORTS } from "../contract/names";
import type { Spec } from "../spec/schema";
import { memberSelector, metadata, NO_AWAIT, type Strings } from "./common";

const port = (name: keyof typeof PORTS): ServicePort => ({ name, port: PORTS[name], targetPort: PORTS[name] });
const ALL_PORTS = [port("client"), port("peer"), port("election")];

function oneMember(spec: Spec, ordinal: number): Strings {
  return { ...memberSelector(spec), "statefulset.kubernetes.io/pod-name": podName(spec, ordinal) };
}

export function headlessService(spec: Spec): Service {
  return {
    metadata: metadata(spec, spec.name, NO_AWAIT),
    spec: { clusterIP: "None", publishNotReadyAddresses: true, selector: memberSelector(spec), ports: ALL_PORTS },
  };
}

/** Its address outlives the pod, so no DNS cache delays a rejoin. */
export function memberService(spec: Spec, ordinal: number): Service {
  return {
    metadata: metadata(spec, podName(spec, ordinal), NO_AWAIT),
    spec: { type: "ClusterIP", publishNotReadyAddresses: true, selector: oneMember(spec, ordinal), ports: ALL_PORTS },
  };
}

function nodePortService(spec: Spec, name: string, selector: Strings, offset: number): Service {
  const { nodePort } = spec.external;
  return {
    metadata: metadata(spec, `${name}-external`, NO_AWAIT),
    spec: { type: "NodePort", selector, ports: [{ ...port("client"), nodePort: nodePort && nodePort + offset }] },
  };
}

export const externalService = (spec: Spec): Service => nodePortService(spec, spec.name, memberSelector(spec), 0);

export function externalMemberService(spec: Spec, ordinal: number): Service {
  return nodePortService(spec, podName(spec, ordinal), oneMember(spec, ordinal), 1 + ordinal);
}
