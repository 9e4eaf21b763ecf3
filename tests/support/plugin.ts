import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fetched } from "./fetched";
import { scratchFolder } from "./shell";

/** Writes a script that does what Pulumi's Node host does for a folder with a PulumiPlugin.yaml, and returns its path. */
export function pluginScript() {
  const source = fetched("projects", "source");
  const plugin = join(scratchFolder("plugin"), "pulumi-resource-zookeeper");
  const command = `exec node "${source}/node_modules/@pulumi/pulumi/cmd/run-plugin" "${source}" "$@"`;
  writeFileSync(plugin, `#!/bin/sh\ncd "${source}" && ${command}\n`, { mode: 0o755 });
  return plugin;
}
