// Reads the addresses that the platform has given the LoadBalancer Services.
import type { Event, Service } from "kubernetes-types/core/v1";
import type { Goal } from "../../../common/contract/goal";
import { instanceSelector } from "../../../common/contract/names";
import { timeOf } from "../../../common/diagnosis/start-failure";
import type { Kube } from "../../access/kube";

/** Resolves to the addresses of each balancer or, while one has none, to what the steward is waiting for. */
export async function balancerAddresses(kube: Kube, goal: Goal): Promise<string[][] | string> {
  const { balancers = [] } = goal;
  const services = balancers[0] ? await kube.list<Service>("services", { labelSelector: instanceSelector(goal) }) : [];
  const addresses: string[][] = [];
  for (const name of balancers) {
    const { metadata, status } = services.find((service) => service.metadata?.name === name) ?? {};
    const hosts = (status?.loadBalancer?.ingress ?? []).flatMap(({ hostname, ip }) => hostname ?? ip ?? []);
    addresses.push(hosts);
    if (hosts[0]) continue;
    const events = await kube.list<Event>("events", { fieldSelector: `involvedObject.uid=${metadata?.uid}` });
    const [last] = events.sort((a, b) => timeOf(b) - timeOf(a));
    return `the Service ${name} to get an address. ${last?.message ?? "No load balancer controller has handled it"}`;
  }
  return addresses;
}
