// An ensemble of three members with no Kubernetes. The test founds it and writes its record, in place of the steward.
import * as fs from "node:fs";
import { join } from "node:path";
import { membershipLines } from "../../components/common/contract/membership";
import { memberHost } from "../../components/common/contract/names";
import { bootFile, EMPTY_RECORD, type EnsembleRecord } from "../../components/common/contract/record";
import { Session } from "../../components/common/zookeeper/session";
import { CACHE } from "./fetched";
import { GOAL, LOGIN, Member, PASSWORD, shell } from "./member";
import { scratchFolder, until } from "./shell";

const ORDINALS = [0, 1, 2];

/** The layers of the sandbox's default image: ZooKeeper's, and below it the one that has Java. */
async function imageLayers() {
  const script = `top=$(ls -dt "$1"/parts/images-*/store/*/snapshots/*/fs/apache-zookeeper-3.9.6-bin | head -n 1)
    base=$(ls -d "\${top%/snapshots/*}"/snapshots/*/fs/usr/lib/jvm) && echo "\${top%/*}:\${base%/usr/lib/jvm}"`;
  return shell(script, CACHE);
}

export class Members {
  private record = EMPTY_RECORD;

  private constructor(
    readonly all: Member[],
    private readonly hostsFile: string,
  ) {}

  /** Founds an ensemble as the steward does. */
  static async found(founder = 0) {
    if (!process.env.OWN_NETWORK) throw new Error("These tests need a network of their own. Run: npm test -- FILE");
    const [folder, layers] = [scratchFolder("members"), await imageLayers()];
    const members = new Members(
      ORDINALS.map((ordinal) => new Member(ordinal, join(folder, `${ordinal}`), layers)),
      join(folder, "hosts"),
    );
    const hosts = members.all.map(({ ip, ordinal }) => `${ip} ${memberHost(GOAL, ordinal)}\n`);
    fs.writeFileSync(members.hostsFile, `127.0.0.1 localhost\n${hosts.join("")}`);
    await shell(
      `ip link set lo up && ip link add members up type bridge && ip address add 10.79.0.1/24 dev members
      mount --bind "$1" /etc/hosts`,
      members.hostsFile,
    );
    for (const member of members.all) await member.provide();
    members.tell({ epoch: 1000, peerLogin: "require", voters: [founder], founding: { founder, announced: true } });
    for (const member of members.all) member.start();
    await members.untilServing(members.all[founder]!);
    if (founder > 0) await members.setVoters([founder]);
    await members.untilServing(...members.all);
    for (const voters of [[founder, (founder + 1) % 3].sort(), ORDINALS]) await members.setVoters(voters);
    members.tell({ founding: undefined, green: "now" });
    return members;
  }

  async setVoters(voters: number[]) {
    await until("a change of voters", async () => {
      const lines = membershipLines(GOAL, voters, (await this.leader()).ordinal);
      return this.asAdmin((session) => session.reconfig(lines, -1n).then(() => true));
    });
    this.tell({ voters });
  }

  private async asAdmin<Result>(work: (session: Session) => Promise<Result>) {
    const session = new Session({ host: (await this.leader()).ip, port: 2181, login: LOGIN });
    await session.logIn("super", PASSWORD);
    return work(session).finally(() => session.close());
  }

  async remove() {
    for (const member of this.all) await member.remove();
    await shell("ip link delete members && umount /etc/hosts");
  }

  get connectString() {
    return this.all.map(({ address }) => address).join();
  }

  /** Returns a function that makes the member's name resolve again. */
  hideName({ ip }: Member) {
    const hosts = fs.readFileSync(this.hostsFile, "utf8");
    // In place, since the file is mounted. The others' names never go missing meanwhile.
    const write = (text: string) => fs.writeFileSync(this.hostsFile, text, { flag: "r+" });
    write(hosts.replace(ip, `#${ip.slice(1)}`));
    return () => write(hosts);
  }

  /** What a member would read of the record, with this change. */
  bootFile(change: Partial<EnsembleRecord>) {
    return bootFile(GOAL, { ...this.record, ...change });
  }

  /** Changes the record. */
  tell(change: Partial<EnsembleRecord>, repair = GOAL.repair) {
    this.record = { ...this.record, ...change };
    for (const member of this.all) member.mountRecord(bootFile({ ...GOAL, repair }, this.record));
  }

  async start(...some: Member[]) {
    for (const member of some) member.start();
    await this.untilServing(...some);
  }

  async untilServing(...some: Member[]) {
    for (const member of some) {
      await until(`member ${member.ordinal} to serve`, () => member.role(), 60).catch((error: Error) => {
        throw new Error(`${error.message}\n${member.output.slice(-3000)}`);
      });
    }
  }

  leader() {
    return until("a leader", async () => {
      const roles = await Promise.all(this.all.map((member) => member.role()));
      return this.all[roles.indexOf("leader")];
    });
  }

  async followers() {
    const leader = await this.leader();
    return this.all.filter((member) => member !== leader) as [Member, Member];
  }

  /** The follower misses what `fill` writes and an election, and is then sent a snapshot, so its logs have a gap. */
  async makeGap(follower: Member, fill: () => Promise<unknown>) {
    await follower.stop();
    await fill();
    const leader = await this.leader();
    await leader.stop();
    await this.start(leader);
    await this.start(follower);
  }
}
