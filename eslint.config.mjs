import { dirname, relative, resolve } from "node:path";
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

const under =
  (parent) =>
  (...folders) =>
    folders.map((folder) => `components/${parent}/${folder}`);
const [common, program, inCluster] = ["common", "pulumi-program", "in-cluster"].map(under);
const [COMMON, ORDERS] = ["components/common", "components/orders"];
const SPEC = [COMMON, ORDERS, ...program("spec")];

/** What each folder may import, beside itself. The first entry that contains a file applies to it. */
const MAY_IMPORT = {
  "components/common/values": [],
  "components/common/contract": common("values"),
  "components/common/zookeeper": common("values", "contract"),
  "components/common": [],
  "components/orders": [COMMON, ...inCluster("steward/plan")],
  "components/pulumi-program/spec": SPEC,
  "components/pulumi-program/preview": SPEC,
  "components/pulumi-program/member-files": SPEC,
  "components/pulumi-program/clients": SPEC,
  "components/pulumi-program/manifests": [...SPEC, ...program("preview", "member-files")],
  "components/pulumi-program/engine": [...SPEC, ...program("preview", "clients", "manifests"), "@pulumi"],
  "components/in-cluster/access": [COMMON],
  "components/in-cluster/backup-catalog": [COMMON],
  "components/in-cluster/undo-pod": [COMMON, ...inCluster("access")],
  "components/in-cluster/steward/plan": [COMMON],
  "components/in-cluster/steward": [COMMON, ORDERS, ...inCluster("access")],
  components: ["@pulumi"],
  cli: [COMMON, ...program("spec/undo")],
};
/** The Pulumi program ships these as text, and does not import them. */
const SHIPPED = ["components/in-cluster"];

const isIn = (path) => (folder) => `${path.replaceAll("\\", "/")}/`.startsWith(`${folder}/`);

const oneWay = {
  create(context) {
    const own = Object.keys(MAY_IMPORT).find(isIn(relative(import.meta.dirname, context.filename)));
    const check = ({ source, importKind }) => {
      if (!own || !/^(\.|@pulumi\/)/.test(source?.value)) return;
      const isLocal = source.value.startsWith(".");
      // An import of types loads nothing. The args' types name pulumi.Input, and orders/kind.ts names the Spec.
      if (importKind === "type" && (!isLocal || own === ORDERS)) return;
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
