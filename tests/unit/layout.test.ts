import assert from "node:assert/strict";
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
    ["components/contract/a.ts", "./names", "../spec/schema"],
    ["components/spec/a.ts", "../contract/names", "@pulumi/pulumi"],
    ["components/ensemble.ts", "./engine/hooks", "./steward/main"],
    ["components/steward/wire/kerberos/a.ts", "../jute", "../../../contract/names"],
    ["components/steward/plan/a.ts", "../../contract/goal", "../cluster/kube"],
    ["cli/top/a.ts", "../../components/contract/names", "../../components/spec/parse"],
  ] as const) {
    it(`lets ${file} import ${allowed}, and not ${refused}`, async () => {
      assert.deepEqual([await isRefused(file, allowed), await isRefused(file, refused)], [false, true]);
    });
  }
});
