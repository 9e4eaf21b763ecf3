// What a server without the members' password gets at a leader's peer port.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import { PORTS } from "../../components/common/contract/names";
import { frame } from "../../components/common/zookeeper/jute";
import type { Ensemble } from "./ensemble";

const [OBSERVER_INFO, LEADER_INFO] = [16, 17];

/** A leader that answers an observer's greeting with its own sends the whole tree next. */
export async function greetsStranger(host: string) {
  const socket = connect(PORTS.peer, host).setTimeout(20_000, () =>
    socket.destroy(new Error(`${host} does not answer`)),
  );
  const idAndProtocol = frame(99n, 0x10000, 0n).subarray(4);
  socket.write(frame(OBSERVER_INFO, 0n, idAndProtocol, -1).subarray(4));
  const [answer] = (await Promise.race([once(socket, "data"), once(socket, "end")])) as [Buffer?];
  socket.destroy();
  return answer?.readInt32BE() === LEADER_INFO;
}

export const leaderGreetsStranger = async (zk: Ensemble) =>
  greetsStranger(zk.outputs.members[(await zk.leader()).ordinal]!.host);

/** Only the leader listens on its peer port, so the others are judged by the settings that they have started with. */
export async function assertPeerPortsShut(zk: Ensemble) {
  for (const { pod } of zk.outputs.members)
    assert.match(await zk.kubectl(`exec ${pod} -- cat /data/zoo.cfg`), /^quorum.auth.serverRequireSasl=true$/m);
  if (!zk.clientOptions.tls) assert.equal(await leaderGreetsStranger(zk), false);
}
