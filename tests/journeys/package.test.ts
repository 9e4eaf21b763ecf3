import assert from "node:assert/strict";
import { dirname } from "node:path";
import type { Login } from "../../components";
import { fourLetters, withClient } from "../support/client";
import { pluginScript } from "../support/plugin";
import { Project } from "../support/project";
import { failure, run } from "../support/shell";

describe("the package in another project", () => {
  const open = (program: string, config = {}) =>
    Project.open(program, `tests/support/programs/${program}`, "packed", config);

  it("deploys two ensembles from npm pack, through an explicit provider, with Outputs as args", async () => {
    const project = await open("twice", { "pulumi:disable-default-providers": ["kubernetes"] });
    const preview = await project.preview();
    assert.equal(preview.stdout.match(/StatefulSet \S+ +create/g)?.length, 2);
    assert.doesNotMatch(preview.stdout, /pulumioutput/);

    const twins = await failure(project.preview({ "twice:secondName": "first" }));
    assert.match(twins, /name: first is also the name of "first", in the same namespace/);

    await project.up();
    const { first, second } = project.outputs as unknown as Record<"first" | "second", string>;
    const { firstLogin, secondLogin } = project.outputs as unknown as Record<string, Login>;
    await withClient(first, { login: () => firstLogin }, (client) => client.create("/only-here"));
    await withClient(second, { login: () => secondLogin }, async (client) =>
      assert.rejects(client.read("/only-here"), /NO_NODE/),
    );
    assert.match(await fourLetters(first, "srvr"), /version: 3\.9\./);
    assert.match(await fourLetters(second, "srvr"), /version: 3\.8\./);
    assert.deepEqual(Object.keys((await project.preview()).changeSummary), ["same"]);
  });

  it("serves other languages as a plugin, whose schema the engine accepts", async () => {
    const plugin = pluginScript();
    const bin = dirname(plugin);
    const schema = JSON.parse(await run("pulumi", ["package", "get-schema", plugin], { cwd: bin })) as {
      resources: object;
    };
    assert.deepEqual(Object.keys(schema.resources), ["zookeeper:index:ZooKeeperEnsemble"]);
  });

  it("prints an update's steps and a preview's effect when it runs as a plugin", async () => {
    const project = await open("remote");
    project.automation.workspace.envVars.PATH = `${dirname(pluginScript())}:${process.env.PATH}`;
    const { stdout } = await project.preview();
    assert.match(stdout, /StatefulSet remote-members +create/);
    assert.match(stdout, /connectString: "zookeeper-0\.remote\.svc\.cluster\.local:2181"/);
    assert.match((await project.up()).stdout, /Bootstrapping a new ensemble on zookeeper-0/);
    assert.match((await project.preview({ "remote:replicas": 3 })).stdout, /Effect: grow 1 → 3/);
  });
});
