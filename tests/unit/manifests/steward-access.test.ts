import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { nodeReader, role } from "../../../components/pulumi-program/manifests/steward-access";
import { parse } from "../../../components/pulumi-program/spec/parse";
import { ADOPT } from "../../support/hand-written";
import { ROOT } from "../../support/shell";

const EVERYTHING = {
  backup: {},
  recovery: { restore: { id: 1, backup: "latest" } },
  tls: { secretName: "certificate" },
  kerberos: { principal: "zk/all@A.TEST", keytabSecretName: "keytab", krb5Conf: "[libdefaults]" },
  tenants: { hdfs: {} },
};
const rules = (args: object) => role(parse(args).spec!).rules ?? [];
const grants = (list: ReturnType<typeof rules>) =>
  new Set(list.flatMap(({ verbs, resources }) => verbs.map((verb) => `${verb} ${resources?.join()}`)));

/** Every request to the API in the steward's source. */
function requests() {
  const folder = join(ROOT, "components/in-cluster");
  const source = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .map((file) => readFileSync(join(folder, file), "utf8").replaceAll("(CLAIMS", '("persistentvolumeclaims"'))
    .join("");
  const calls = source.matchAll(/kube\s*\.(get|list|create|patch|delete)(?:<\w+>)?\(\s*"(\w+)"(?:.*(\/eviction))?/g);
  const logs = source.includes("/log?") ? ["get pods/log"] : [];
  const exec = source.includes("/exec?") ? ["get pods/exec", "create pods/exec"] : [];
  return new Set([...exec, ...[...calls].map(([, verb, kind, part = ""]) => `${verb} ${kind}${part}`), ...logs]);
}

describe("The steward's Role", () => {
  it("holds exactly the verbs that the steward's code uses", () => {
    const [clusterWide] = nodeReader(parse(EVERYTHING).spec!, "repair");
    assert.deepEqual(grants([...rules(EVERYTHING), ...rules({ recovery: ADOPT }), ...clusterWide.rules!]), requests());
  });

  it("creates no pod and reads no Secret unless a feature needs it", () => {
    const basic = grants(rules({}));
    assert.deepEqual(
      [...grants(rules(EVERYTHING))].filter((grant) => !basic.has(grant)),
      ["create pods", "get pods/exec", "create pods/exec", "get secrets"],
    );
  });

  it("deletes, evicts and reads Secrets and logs only by name", () => {
    const unnamed = [...grants(rules(EVERYTHING).filter(({ resourceNames }) => !resourceNames))];
    assert.deepEqual(
      unnamed.filter((grant) => /delete|exec|eviction|secrets|log|configmaps/.test(grant)),
      [],
    );
    const secrets = rules(EVERYTHING).find(({ resources }) => resources?.includes("secrets"));
    assert.deepEqual(secrets?.resourceNames, ["certificate", "keytab"]);
  });
});
