// `npm run generate`: writes everything that is derived from the schema. A test fails when one of them is out of date.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { format, resolveConfig } from "prettier";
import { z } from "zod";
import { OUTPUT_KEYS, schema, SECRET_KEYS } from "../components/pulumi-program/spec/schema";
import { kubernetesFields } from "./kubernetes-fields";

interface Node {
  title?: string;
  description?: string;
  type?: string | string[];
  default?: unknown;
  enum?: string[];
  pattern?: string;
  minimum?: number;
  maximum?: number;
  required?: string[];
  properties?: Record<string, Node>;
  additionalProperties?: Node | false;
  items?: Node;
}

const ROOT = join(__dirname, "..");
const tree = z.toJSONSchema(schema, { io: "output", target: "draft-7" }) as Node;
const defaults = (node: Node): string | undefined =>
  node.default === undefined || typeof node.default === "object" ? undefined : JSON.stringify(node.default);
const isRequired = (parent: Node, key: string, node: Node): boolean =>
  Boolean(parent.required?.includes(key)) && node.default === undefined && !node.properties;
const inner = (node: Node): Node | undefined => node.items ?? (node.additionalProperties || undefined);

/** Named interfaces and no unions, as Pulumi's schema analyzer needs. */
function args(): string {
  const interfaces = new Map<string, string>();
  const typeOf = (node: Node, path: string): string => {
    const item = inner(node);
    if (item && !item.type) return "pulumi.Inputs";
    if (item) return node.items ? `${typeOf(item, `${path}.*`)}[]` : `Record<string, ${typeOf(item, `${path}.*`)}>`;
    if (OUTPUT_KEYS.includes(path)) return "pulumi.Input<string>";
    if (!node.properties) return node.type === "integer" ? "number" : String(node.type);
    const fields = Object.entries(node.properties).map(([key, child]) => {
      const notes = [
        child.description,
        child.enum && `One of ${child.enum.join(", ")}.`,
        defaults(child) && `@default ${defaults(child)?.replaceAll("*/", "*\\/")}`,
      ];
      const type = typeOf(child, path ? `${path}.${key}` : key);
      return `/** ${notes.filter(Boolean).join(" ")} */\nreadonly ${JSON.stringify(key)}${isRequired(node, key, child) ? "" : "?"}: ${type};`;
    });
    const secrets = Object.entries(path ? {} : SECRET_KEYS).map(
      ([key, description]) =>
        `/** ${description} */\nreadonly ${key}?: pulumi.Input<Record<string, pulumi.Input<string>>>;`,
    );
    interfaces.set(`${node.title}Args`, [...fields, ...secrets].join("\n"));
    return `${node.title}Args`;
  };
  typeOf(tree, "");
  const declarations = [...interfaces].reverse().map(([name, fields]) => `export interface ${name} {\n${fields}\n}`);
  return `// Generated from schema.ts by \`npm run generate\`.\nimport type * as pulumi from "@pulumi/pulumi";\n\n${declarations.join("\n\n")}`;
}

function kindOf(node: Node): string {
  const item = inner(node);
  if (item) return `${node.items ? "list" : "map"}${item.properties || !item.type ? "" : ` of ${kindOf(item)}`}`;
  if (node.enum) return node.enum.map((choice) => `\`${choice}\``).join(", ");
  if (node.type === "integer") return `${node.minimum} to ${node.maximum}`;
  return { object: "section", string: "text", boolean: "true or false" }[String(node.type)] ?? "";
}

function rows(parent: Node, prefix: string): string[] {
  return Object.entries(parent.properties ?? {}).flatMap(([key, node]) => {
    const path = prefix + key;
    const value = isRequired(parent, key, node) ? "required" : (defaults(node)?.replace(/^"?(.*?)"?$/, "`$1`") ?? "");
    const row = `| \`${path}\` | ${kindOf(node)} | ${value} | ${node.description} |`;
    return [row, ...rows(node, `${path}.`), ...rows(inner(node) ?? {}, node.items ? `${path}[].` : `${path}.<name>.`)];
  });
}

function reference(): string {
  return `<!-- Generated from components/pulumi-program/spec/schema.ts by \`npm run generate\`. -->

# Configuration

Each key is a stack config key (\`zookeeper:<key>\`) and an arg of \`ZooKeeperEnsemble\`. Every problem is reported in one message, before anything changes.

Numbers and flags may be quoted, a list may be written \`a, b, c\`, choices ignore case, and \`metrics: true\` means \`metrics: {enabled: true}\`.
A value that would mean something else in quotes, such as the label \`004711\`, is refused. A config may be nested 32 deep, and a map of labels may have 256.
Editors that use the YAML language server complete stack files from [stack.schema.json](stack.schema.json).

| Key | Value | Default | Meaning |
| - | - | - | - |
${rows(tree, "").join("\n")}
${Object.entries(SECRET_KEYS)
  .map(([key, description]) => `| \`${key}\` | map of text | | ${description} |`)
  .join("\n")}

In a program of your own, these may be Pulumi Outputs: ${[...OUTPUT_KEYS, ...Object.keys(SECRET_KEYS)].map((key) => `\`${key}\``).join(", ")}.
`;
}

/** A key with a default may be left out, and YAML may give a number or a flag where the parser reads text. */
function asTyped(node: Node): Node {
  const { properties, items, additionalProperties: values } = node;
  const children = Object.entries(properties ?? {});
  return {
    ...node,
    type:
      node.type === "string"
        ? ["string", "number", "boolean"]
        : properties?.enabled
          ? ["object", "boolean"]
          : node.type,
    ...(node.title === "Quota" && { type: ["object", "boolean", "string"], pattern: "^none$" }),
    required: properties && children.filter(([key, child]) => isRequired(node, key, child)).map(([key]) => key),
    properties: properties && Object.fromEntries(children.map(([key, child]) => [key, asTyped(child)])),
    items: items && asTyped(items),
    additionalProperties: values && asTyped(values),
  };
}

function stackSchema(): string {
  const secrets = Object.entries(SECRET_KEYS).map(([key, description]): [string, Node] => [key, { description }]);
  const keys = [...Object.entries(asTyped(tree).properties ?? {}), ...secrets];
  return JSON.stringify({
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "A stack file of the zookeeper project",
    type: "object",
    properties: {
      config: {
        type: "object",
        properties: Object.fromEntries(keys.map(([key, node]) => [`zookeeper:${key}`, node])),
        patternProperties: { "^(?!zookeeper:)": {} },
        additionalProperties: false,
      },
    },
  });
}

export async function generated(): Promise<Map<string, string>> {
  const texts = {
    "components/pulumi-program/spec/args.ts": args(),
    "components/pulumi-program/spec/kubernetes-fields.ts": kubernetesFields(),
    "docs/configuration.md": reference(),
    "docs/stack.schema.json": stackSchema(),
  };
  const files = Object.entries(texts).map(async ([name, text]) => {
    const filepath = join(ROOT, name);
    return [filepath, await format(text, { ...(await resolveConfig(filepath)), filepath })] as const;
  });
  return new Map(await Promise.all(files));
}

if (require.main === module) void generated().then((files) => files.forEach((text, path) => writeFileSync(path, text)));
