// A stack file whose goal the real program makes from a real config.
import { stringify } from "yaml";
import { fingerprint } from "../../../../components/pulumi-program/manifests/common";
import { memberTemplate } from "../../../../components/pulumi-program/manifests/stateful-set";
import { goal } from "../../../../components/pulumi-program/manifests/steward-goal";
import type { Spec } from "../../../../components/pulumi-program/spec/schema";
import { StackFile } from "./stack-file";

export function revisionOf(spec: Spec) {
  const stored = stringify(memberTemplate(spec), { sortMapEntries: true, aliasDuplicateObjects: false });
  // The simulation reads "bad" and "certificate" in a revision's name.
  return `${BigInt(`0x${fingerprint(stored)}`)}${spec.tls ? "-certificate" : ""}`;
}

export class SpecFile extends StackFile {
  private made!: Pick<StackFile, "goal" | "template">;

  constructor() {
    super(() => "latest");
  }

  write(spec: Spec) {
    const { backup, ...rest } = goal(spec);
    // The model has a backup volume from the start, and no claim for it.
    this.made = { goal: { ...rest, backup: backup && { ...backup, disk: undefined } }, template: revisionOf(spec) };
    this.replicas = spec.replicas;
    this.gibibytes = parseInt(spec.storage.size);
    this.deleteDisks = spec.storage.reclaimPolicy === "Delete";
    this.tls = spec.tls?.enabled;
    this.bucket = spec.backup?.remote?.url;
  }

  override get goal() {
    return this.made.goal;
  }

  override get template() {
    return this.made.template;
  }
}
