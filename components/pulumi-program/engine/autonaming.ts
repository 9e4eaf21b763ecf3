// Refuses a `pulumi:autonaming` that gives each update's Jobs and ConfigMap the same names. The lease and `halt` tell
// stewards apart by those names.
import type { Problem } from "../../common/values/problems";

interface Naming {
  readonly mode?: string;
  readonly pattern?: string;
}

interface Autonaming extends Naming {
  readonly providers?: { readonly kubernetes?: Naming & { readonly resources?: Record<string, Naming> } };
}

const TYPES = ["kubernetes:batch/v1:Job", "kubernetes:core/v1:ConfigMap"];
const RANDOM = /\$\{(uuid|(hex|alphanum|string|num)\(\d+\))\}/;

/** `config` is the text of `pulumi:autonaming`. Its most specific entry counts. */
export function autonamingProblems(config = "{}"): Problem[] {
  const all = JSON.parse(config) as Autonaming;
  const provider = all.providers?.kubernetes;
  const fixed = TYPES.map((type) =>
    [provider?.resources?.[type], provider, all].find((one) => one?.mode ?? one?.pattern),
  )
    .map((naming) => naming?.pattern ?? naming?.mode ?? "default")
    .find((how) => how !== "default" && !RANDOM.test(how));
  const cure = TYPES.map((type) => `"${type}": {pattern: "\${name}-\${hex(8)}"}`).join(", ");
  const message = `${fixed} gives the steward's Jobs no new name at each update. Add providers: {kubernetes: {resources: {${cure}}}}.`;
  return fixed ? [{ key: "pulumi:autonaming", message }] : [];
}
