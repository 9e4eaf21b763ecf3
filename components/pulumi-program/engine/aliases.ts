// Gives each child aliases of its own. Pulumi moves a renamed component's children only in the update that renames it.
// If that update fails, the children that it did not reach would otherwise be created a second time.
import * as pulumi from "@pulumi/pulumi";
import { COMPONENT_TYPE, slug } from "../../common/contract/names";

/**
 * The prefix of the children's logical names. Pulumi derives the Jobs' names from those, so they must be valid in
 * Kubernetes.
 */
export const prefixOf = (name: string): string => slug(name).slice(0, 45).replace(/^-|-$/g, "");

/** Returns the aliases of a child, from its name without the prefix. */
export type ChildAliases = (suffix: string) => pulumi.Output<pulumi.Alias>[];

export function childAliases(name: string, { aliases = [], parent }: pulumi.ComponentResourceOptions): ChildAliases {
  const urns = aliases.map((given) =>
    pulumi
      .output(given)
      .apply((alias) =>
        typeof alias === "string"
          ? pulumi.output(alias)
          : pulumi.createUrn(
              alias.name ?? name,
              alias.type ?? COMPONENT_TYPE,
              "parent" in alias ? alias.parent : parent,
              alias.project,
              alias.stack,
            ),
      ),
  );
  return (suffix) =>
    urns.map((urn) =>
      urn.apply((old): pulumi.Alias => ({
        name: `${prefixOf(old.split("::").slice(3).join("::"))}-${suffix}`,
        parent: old,
      })),
    );
}
