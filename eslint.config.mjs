import { dirname, relative, resolve } from "node:path";
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

const under = (...folders) => folders.map((folder) => `components/${folder}`);
const SPEC = under("contract", "spec");

/** What each folder may import beside itself. A file goes by the first that it is in. */
const MAY_IMPORT = {
  "components/contract": [],
  "components/spec": under("contract"),
  "components/preview": SPEC,
  "components/member": SPEC,
  "components/clients": SPEC,
  "components/manifests": [...SPEC, ...under("preview", "member")],
  "components/engine": [...SPEC, ...under("preview", "clients", "manifests"), "@pulumi"],
  "components/catalog": under("contract"),
  "components/findings": under("contract"),
  "components/steward/wire": [],
  "components/steward/plan": under("contract"),
  "components/steward/ensemble": under("contract", "steward/wire", "steward/plan"),
  "components/steward/cluster": under("contract", "steward/wire", "steward/plan", "steward/ensemble", "findings"),
  "components/undo": under("contract", "steward"),
  "components/steward": under("contract", "findings"),
  components: ["@pulumi"],
  cli: under("contract", "findings", "steward", "undo", "spec/undo"),
};
/** The program only ships these, as text. */
const SHIPPED = under("steward", "catalog", "undo");

const isIn = (path) => (folder) => `${path.replaceAll("\\", "/")}/`.startsWith(`${folder}/`);

const oneWay = {
  create(context) {
    const own = Object.keys(MAY_IMPORT).find(isIn(relative(import.meta.dirname, context.filename)));
    const check = ({ source, importKind }) => {
      if (!own || !/^(\.|@pulumi\/)/.test(source?.value)) return;
      const isLocal = source.value.startsWith(".");
      // The args' types name pulumi.Input, which loads nothing.
      if (!isLocal && importKind === "type") return;
      const path = isLocal
        ? relative(import.meta.dirname, resolve(dirname(context.filename), source.value))
        : source.value;
      if ([own, ...MAY_IMPORT[own]].some(isIn(path)) && !(own === "components" && SHIPPED.some(isIn(path)))) return;
      context.report({ node: source, message: `${own} may not import ${path}. See docs/design.md#code` });
    };
    return { "ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration": check };
  },
};

export default defineConfig(
  { ignores: ["dist/"] },
  js.configs.recommended,
  { plugins: { layout: { rules: { "one-way": oneWay } } }, rules: { "layout/one-way": "error" } },
  {
    files: ["**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  { files: ["**/*.js"], languageOptions: { sourceType: "commonjs", globals: { __dirname: "readonly" } } },
  { files: ["tests/**/*.ts"], rules: { "@typescript-eslint/explicit-function-return-type": "off" } },
);
