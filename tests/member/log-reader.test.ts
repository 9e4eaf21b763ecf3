import assert from "node:assert/strict";
import { MiB } from "../../components/common/values/quantity";
import { jvmArgs } from "../../components/pulumi-program/member-files/jvm";
import { withClient } from "../support/client";
import { createMany } from "../support/faults";
import { LOGGED_IN, type Member } from "../support/member";
import { Members } from "../support/members";
import { specOf } from "../support/spec";

/** Half of what the smallest member has beside its heap. The server needs the other half. */
const ROOM_BYTES = 96 * MiB;

/** Prints the member's last zxid, and the peak memory of the JVM that has read it. */
const READ_AND_MEASURE = `
  java() {
    env java "$@" &
    while seen=$(grep VmHWM "/proc/$!/status"); do echo "$seen" >/tmp/peak; done
  }
  source /config/snapshots.sh && source /config/disk.sh && last_zxid && echo && cat /tmp/peak`;

describe("the JVM that reads a member's log beside its server, while there is no quorum", () => {
  let members: Members, member: Member, lastZxid: string;

  before(async () => {
    members = await Members.found();
    member = await members.leader();
    await withClient(member.address, { ...LOGGED_IN, sessionTimeout: 60_000 }, async (client) => {
      await createMany(client, "/data-", 20_000, 450);
      for (let times = 0; times < 50; times++) await client.write("/data-0", "x".repeat(1_000_000));
    });
    lastZxid = /^Zxid: (\w+)/m.exec(await member.ask("srvr"))![1]!;
  });

  after(() => members.remove());

  for (const memory of ["384Mi", "2Gi", "32Gi"]) {
    it(`finds the last zxid in the room that a full heap leaves, in a member of ${memory}`, async () => {
      member.mountFile("config/jvm.args", jvmArgs(specOf({ resources: { requests: { memory }, limits: { memory } } })));
      const [zxid, , kibibytes] = (await member.exec(READ_AND_MEASURE)).split(/\s+/);
      assert.equal(zxid, lastZxid);
      assert.ok(Number(kibibytes) * 1024 < ROOM_BYTES, `it took ${kibibytes} KiB`);
    });
  }
});
