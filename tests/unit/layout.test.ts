import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ESLint } from "eslint";
import typescript from "typescript-eslint";
import { ROOT } from "../support/shell";

describe("the layout", () => {
  const eslint = new ESLint({ cwd: ROOT, overrideConfig: typescript.configs.disableTypeChecked });
  const isRefused = async (filePath: string, path: string) => {
    const [result] = await eslint.lintText(`import "${path}";`, { filePath });
    return result?.messages.some(({ ruleId }) => ruleId === "layout/one-way");
  };

  for (const [file, allowed, refused] of [
    ["components/common/contract/a.ts", "./names", "../diagnosis/pod"],
    ["components/common/undo/a.ts", "../zookeeper/session", "../../in-cluster/access/kube"],
    ["components/pulumi-program/spec/a.ts", "../../orders/table", "@pulumi/pulumi"],
    ["components/ensemble.ts", "./pulumi-program/engine/hooks", "./in-cluster/steward/main"],
    ["components/orders/a.ts", "../in-cluster/steward/plan/step", "../pulumi-program/spec/values"],
    ["components/in-cluster/steward/plan/a.ts", "../../../common/contract/goal", "../kubernetes/act"],
    ["cli/top/a.ts", "../../components/common/contract/names", "../../components/in-cluster/steward/loop"],
  ] as const) {
    it(`lets ${file} import ${allowed}, and not ${refused}`, async () => {
      assert.deepEqual([await isRefused(file, allowed), await isRefused(file, refused)], [false, true]);
    });
  }

  it("has no two files that import each other, even for their types", () => {
    const files = ["cli", "components"].flatMap((top) =>
      readdirSync(join(ROOT, top), { recursive: true, encoding: "utf8" }).map((file) => join(ROOT, top, file)),
    );
    const importsOf = (file: string) =>
      [...readFileSync(file, "utf8").matchAll(/ from "(\..*)"/g)].map(([, path]) => resolve(file, "..", `${path}.ts`));
    const imports = new Map(files.filter((file) => file.endsWith(".ts")).map((file) => [file, importsOf(file)]));
    const mutual = [...imports].filter(([file, others]) => others.some((other) => imports.get(other)?.includes(file)));
    assert.deepEqual(
      mutual.map(([file]) => file),
      [],
    );
  });
});
