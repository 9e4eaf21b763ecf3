import assert from "node:assert/strict";
import { memberFiles } from "../../../components/pulumi-program/member-files/files";
import { specOf } from "../../support/spec";

function zooCfg(settings: object = {}) {
  const text = memberFiles(specOf({ settings }))["zoo.cfg"]!;
  return Object.fromEntries([...text.matchAll(/^(.*?)=(.*)$/gm)].map(([, key = "", value]) => [key, value]));
}

describe("a member's files", () => {
  it("notice a silent leader within a third of ZKFC's 10 s session", () => {
    const { tickTime, syncLimit } = zooCfg();
    assert.ok(Number(tickTime) * Number(syncLimit) <= 10_000 / 3);
  });

  it("let a setting replace a default, and add the needed words to an allow list", () => {
    const settings = zooCfg({ syncLimit: 10, "4lw.commands.whitelist": "stat, envi" });
    assert.equal(settings.syncLimit, "10");
    assert.equal(settings["4lw.commands.whitelist"], "conf,cons,envi,hash,mntr,ruok,srvr,stat");
  });

  it("escape what Java would misread", () => {
    assert.equal(zooCfg({ note: "a=b: é#" }).note, "a=b: \\u00e9#");
  });

  it("make jute.maxbuffer a JVM flag, which is the only place it works", () => {
    const files = memberFiles(specOf({ settings: { "jute.maxbuffer": 4194304 } }));
    assert.match(files["jvm.args"]!, /^-Djute.maxbuffer=4194304$/m);
    assert.doesNotMatch(files["zoo.cfg"]!, /^jute.maxbuffer=/m);
  });

  it("size the JVM's threads by the CPU limit, or else by the request and the heap", () => {
    const threads = (resources: object) => {
      const flags = memberFiles(specOf({ resources }))["jvm.args"]!;
      return [/ActiveProcessorCount=(.*)/.exec(flags)?.[1], flags.includes("numWorkerThreads=0")];
    };
    assert.deepEqual(threads({}), ["1", true]);
    assert.deepEqual(threads({ requests: { cpu: "2500m" } }), ["3", false]);
    assert.deepEqual(threads({ limits: { memory: "16Gi" } }), ["6", false]);
    assert.deepEqual(threads({ limits: { memory: "16Gi", cpu: 2 } }), ["2", false]);
  });

  it("hold no comments, so that rewording one restarts no ensemble", () => {
    assert.doesNotMatch(memberFiles(specOf({}))["start.sh"]!, /^\s*#/m);
  });
});
