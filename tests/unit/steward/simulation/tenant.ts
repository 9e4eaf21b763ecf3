// One tenant, whose top znode and one znode below it have ACLs. It fails a story in which a retired login works again.
import assert from "node:assert/strict";
import type { handOverFor } from "../../../../components/common/undo/owners";
import { handedOver } from "../../../../components/common/zookeeper/acl";
import type { Acl } from "../../../../components/common/zookeeper/session";
import type { Cluster } from "./cluster";

export type Login = { readonly auth: "digest" | "sasl"; readonly version: number };

const aclOf = ({ auth, version }: Login): Acl[] => [
  { scheme: auth, id: auth === "digest" ? `app:password-${version}` : `principal-${version}`, perms: 31 },
];

export class Tenant {
  /** Oldest first. */
  private readonly states: { login: Login; top: readonly Acl[]; child: readonly Acl[] }[] = [];
  private undos = 0;

  constructor(
    private readonly cluster: Cluster,
    private readonly handOver: typeof handOverFor,
  ) {}

  /** What converge does last: it hands the subtree over if the top names another owner than the config. */
  apply(login: Login) {
    const [top, now] = [aclOf(login), this.states.at(-1)];
    if (now?.top[0]!.id === top[0]!.id) return;
    const child = now ? handedOver(now.child, ({ id }) => id === now.top[0]!.id, top) : top;
    this.states.push({ login, top, child });
  }

  /** An undo that has ended since the last second has made the child as it was at some earlier moment. */
  tick() {
    const { undone, time } = this.cluster;
    const now = this.states.at(-1);
    if (undone.size === this.undos) return;
    this.undos = undone.size;
    if (!now) return;
    const since = this.states.slice(time % this.states.length);
    const handOver = this.handOver({ name: "app", auth: now.login.auth, acls: since.map(({ top }) => top) });
    assert.ok(handOver, "an undo was refused, though only the steward had changed the tenant's ACLs");
    const child = handOver("/app/child", since[0]!.child);
    assert.deepEqual(child, now.top, "an undo brought back a retired login");
    this.states.push({ ...now, child });
  }
}
