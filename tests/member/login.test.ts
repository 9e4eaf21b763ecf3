import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { memberHost } from "../../components/common/contract/names";
import { type Client, type ClientOptions, withClient } from "../support/client";
import { GOAL, LOGGED_IN, LOGIN, type Member } from "../support/member";
import { Members } from "../support/members";
import { greetsStranger } from "../support/peer-port";
import { failure, ROOT, until } from "../support/shell";

describe("members with the default settings", () => {
  let members: Members;
  const as = <T>(options: ClientOptions, work: (client: Client) => Promise<T>) =>
    withClient(members.connectString, options, work);

  before(async () => {
    members = await Members.found();
    await as(LOGGED_IN, (client) => client.create("/lock", "held"));
  });
  after(() => members.remove());

  it("let a client without the login neither read, write nor watch an open znode, whatever digest it makes up", async () => {
    const requests = [
      (client: Client) => client.read("/lock"),
      (client: Client) => client.remove("/lock"),
      (client: Client) => promisify(client.raw.exists.bind(client.raw, "/nothing", () => undefined))(),
    ];
    for (const digest of [undefined, `${LOGIN.username}:${LOGIN.password}`])
      for (const request of requests) assert.match(await failure(as<unknown>({ digest }, request)), /LOGIN_REQUIRED/);
    assert.equal(await as(LOGGED_IN, (client) => client.read("/lock")), "held");
  });

  it("refuse a wrong password, and the clients' password under the members' or the steward's name", async () => {
    for (const wrong of [
      { password: "guess" },
      { username: "member" },
      { username: "steward" },
      { username: "super" },
    ]) {
      const login = () => ({ ...LOGIN, ...wrong });
      assert.match(await failure(as({ login }, (client) => client.read("/lock"))), /LOGIN_REFUSED/);
    }
  });

  it("keep a znode that was made with CREATOR_ALL_ACL from other clients that have the same login", async () => {
    const owner = { ...LOGGED_IN, digest: "owner:secret" };
    await as(owner, (client) => client.createPrivate("/private", "mine"));
    assert.match(await failure(as(LOGGED_IN, (client) => client.read("/private"))), /NO_AUTH/);
    assert.equal(await as(owner, (client) => client.read("/private")), "mine");
  });

  it("let their own scripts log in, so that comparing data leaves no session and no error behind", async () => {
    const member = await members.leader();
    const sessions = async () => /^zk_global_sessions\t(\d+)/m.exec(await member.ask("mntr"))?.[1];
    await until("the refused sessions to expire", async () => (await sessions()) === "0");
    const printed = member.output.length;
    const script = readFileSync(join(ROOT, "components/in-cluster/scripts/digest.sh"), "utf8");
    assert.equal(await member.exec(`${script}\ncompared_with_leader in_plaintext 127.0.0.1 2181`), "same");
    assert.equal(await sessions(), "0");
    assert.doesNotMatch(member.output.slice(printed), /ERROR|WARN/);
  });

  it("send nothing of the tree to a stranger at the leader's peer port", async () => {
    assert.equal(await greetsStranger((await members.leader()).ip), false);
  });

  describe("and a server that joins as an observer", () => {
    let guest: Member;
    let putBack: () => void;
    const refusals = () =>
      members.all.reduce((sum, { output }) => sum + output.split("Failed to authenticate").length, 0);

    /** In the container of a member that has stopped. */
    function startObserver(stage: string, password: string) {
      const servers = [0, 1, 2].map((one) => `server.${one + 1}=${memberHost(GOAL, one)}:2888:3888`).join("\n");
      guest.mountFile(
        "config/start.sh",
        `source /config/server.sh; TIMEOUT_SECONDS=100; printf %s ${password} >/tmp/password
        follow_ensemble /data/copy "${servers}" off ${stage} /tmp/password && echo "Has the data" && wait`,
      );
      guest.start();
    }

    before(async () => {
      [guest] = await members.followers();
      await guest.stop();
      putBack = guest.mountFile("config/start.sh", "");
    });
    afterEach(() => guest.stop());
    after(() => putBack());

    for (const [what, stage] of Object.entries({ "no password": "off", "the clients' password": "prefer" })) {
      it(`give it no data with ${what}`, async () => {
        const before = refusals();
        startObserver(stage, LOGIN.password);
        await until(
          "it to be refused again and again",
          () => refusals() > before + 4 || guest.output.includes("Has the data"),
        );
        assert.doesNotMatch(guest.output, /Has the data/);
        assert.doesNotMatch(readdirSync(join(guest.disk, "copy"), { recursive: true }).join(), /snapshot/);
      });
    }

    it("give it the data with the members' password", async () => {
      startObserver("prefer", "for-members");
      await until("the copy", () => guest.output.includes("Has the data"), 60);
    });
  });
});
