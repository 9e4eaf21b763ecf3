// A real NetworkPolicy enforcer. tests/run.sh compiles it for the suites that it names.
import { fetched } from "./fetched";
import { apply, kubectl } from "./shell";

/** No image holds kube-router, so each node runs it from the machine's own files. */
export async function startEnforcer() {
  const labels = { app: "enforcer" };
  const container = {
    name: "enforcer",
    image: "node:24-slim",
    command: ["chroot", "/host", "kube-router"],
    args: [
      ...["--run-router=false", "--run-service-proxy=false", "--enable-cni=false"],
      ...[`--kubeconfig=${process.env.KUBECONFIG}`, "--service-cluster-ip-range=10.96.0.0/16"],
    ],
    env: [
      { name: "PATH", value: `${fetched("enforcer", "bin")}:/usr/sbin:/usr/bin:/sbin:/bin` },
      { name: "LD_LIBRARY_PATH", value: fetched("enforcer", "lib") },
    ],
    securityContext: { capabilities: { add: ["NET_ADMIN"] } },
    readinessProbe: { httpGet: { path: "/healthz", port: 20244 }, periodSeconds: 2 },
    volumeMounts: [{ name: "host", mountPath: "/host" }],
  };
  const spec = { hostNetwork: true, containers: [container], volumes: [{ name: "host", hostPath: { path: "/" } }] };
  await apply({
    ...{ apiVersion: "apps/v1", kind: "DaemonSet", metadata: { name: "enforcer", namespace: "kube-system" } },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  });
  await kubectl("-n kube-system rollout status daemonset/enforcer --timeout=120s");
}
