// The API server as the steward's client shows it, in memory.
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import type { JobGoal } from "../../components/common/contract/goal";
import { TIMERS } from "../../components/common/contract/timers";
import { ApiError, type Kube } from "../../components/in-cluster/access/kube";
import { goal } from "../../components/pulumi-program/manifests/steward-goal";
import { specOf } from "./spec";

type Item = { metadata: ObjectMeta } & Record<string, unknown>;

export const goalOf = (config: object = {}): JobGoal => ({
  ...goal(specOf(config)),
  phase: "converge",
  update: "now",
  timers: TIMERS,
});

export class FakeKube {
  readonly objects: Record<string, Item[]> = {
    configmaps: [{ metadata: { name: "zookeeper-record", uid: "record", resourceVersion: "1" } }],
  };
  /** Each change that was asked for. */
  readonly calls: [verb: string, kind: string, body: unknown][] = [];
  logs = "";

  get client() {
    return this as unknown as Kube;
  }

  get(kind: string, name: string) {
    return Promise.resolve(structuredClone(this.objects[kind]?.find(({ metadata }) => metadata.name === name)));
  }

  list(kind: string, { labelSelector = "" } = {}) {
    const terms = [...labelSelector.matchAll(/([^,!=]+)(!?=)([^,]+)/g)];
    const matches = ({ metadata }: Item) =>
      terms.every(([, key, is, value]) => (metadata.labels?.[key!] === value) === (is === "="));
    return Promise.resolve(structuredClone(this.objects[kind] ?? []).filter(matches));
  }

  text() {
    return Promise.resolve(this.logs);
  }

  /** Only the top-level fields beside `metadata` are kept. */
  patch(kind: string, name: string, { metadata, ...fields }: Partial<Item>) {
    this.calls.push(["patch", kind, { metadata, ...fields }]);
    const item = this.objects[kind]!.find((one) => one.metadata.name === name)!;
    const version = item.metadata.resourceVersion;
    if ((metadata?.resourceVersion ?? version) !== version) return Promise.reject(new ApiError(409, "conflict"));
    item.metadata = { ...item.metadata, resourceVersion: `${Number(version) + 1}` };
    return Promise.resolve(Object.assign(item, fields));
  }

  create(kind: string, item: object, subresource = "") {
    return Promise.resolve(this.calls.push(["create", kind + subresource, item]));
  }

  delete(kind: string, name: string, preconditions: object) {
    return Promise.resolve(this.calls.push(["delete", `${kind}/${name}`, preconditions]));
  }
}
