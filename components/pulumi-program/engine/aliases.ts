// Pulumi carries a renamed component's children along only in the update that renames it. If that ends red, the
// children that it did not reach would be made a second time, so each gets aliases of its own.
import * as pulumi from "@pulumi/pulumi";
import { COMPONENT_TYPE, slug } from "../../common/contract/names";

/** Pulumi makes the Jobs' names from their logical ones, so those must be valid in Kubernetes. */
export const prefixOf = (name: string): string => slug(name).slice(0, 45).replace(/^-|-$/g, "");

/** From a child's name without the prefix to its aliases. */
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
