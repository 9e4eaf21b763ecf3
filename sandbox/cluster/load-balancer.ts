// Plays a cloud's load balancers: it gives out addresses, and kube-proxy does the rest.
import type { Service } from "kubernetes-types/core/v1";
import { Api } from "./api";
import { inPasses } from "./passes";

/** A class that no controller answers to. */
const UNSERVED = "example.com/nobody";

const [kubeconfig = "", range = ""] = process.argv.slice(2);
const api = new Api(kubeconfig);
const services: Map<string, Service> = api.mirror(
  "/api/v1/services",
  inPasses(() => [...services.values()].map((service) => () => giveAddress(service))),
);

async function giveAddress({ metadata = {}, spec = {}, status }: Service): Promise<void> {
  if (spec.type !== "LoadBalancer" || spec.loadBalancerClass === UNSERVED || status?.loadBalancer?.ingress) return;
  // Both ranges are /16, so the end of the cluster IP is unique here too.
  const ip = [...range.split(".").slice(0, 2), ...(spec.clusterIP ?? "").split(".").slice(2)].join(".");
  await api.write("PATCH", `/api/v1/namespaces/${metadata.namespace}/services/${metadata.name}/status`, {
    status: { loadBalancer: { ingress: [{ ip }] } },
  });
}
