// Registers the children for an adoption. Those that may replace an old object wait for prepare, which checks the old
// ensemble and clears the way.
//
// The provider is never asked to create an object that exists. A Service is imported, so that it keeps its addresses,
// and prepare has deleted the other objects. The members' password is imported too, if a destroy has left them running.
import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import { ADOPT_KEY, adoptionName, peerSecretName } from "../../common/contract/names";
import { reportOf } from "../../common/contract/report";
import { metadata, withAnnotations } from "../manifests/common";
import type { Spec } from "../spec/schema";
import { type After, hasEngine } from "./hooks";
import { Placeholders } from "./placeholders";

const WAITING_KINDS = ["Service", "PodDisruptionBudget", "NetworkPolicy", "StatefulSet"];

type Manifest = { metadata?: ObjectMeta };

export class Takeover {
  /** The children that wait for prepare. */
  readonly waiting: pulumi.Resource[] = [];
  private readonly cleared = pulumi.deferredOutput<string>();
  /** The objects that prepare has reported as existing. It reports before any waiting child is registered. */
  private existing?: readonly string[];

  constructor(
    private readonly spec: Spec,
    private readonly placeholders: Placeholders,
  ) {}

  concerns(kind: string, name?: string): boolean {
    const { spec } = this;
    return Boolean(spec.recovery.adopt) && (WAITING_KINDS.includes(kind) || name === peerSecretName(spec));
  }

  /**
   * Adds an annotation whose value is unknown until prepare has run, so that preview tries no dry run against the old
   * object.
   */
  annotated(manifest: Manifest): object {
    return withAnnotations(manifest, { [ADOPT_KEY]: this.placeholders.mark(this.cleared[0]) });
  }

  /**
   * Imports the object if it exists. It is also retained until an update after the adoption, so that a destroy leaves
   * the old ensemble running.
   */
  transforms(kind: string, { metadata }: Manifest): pulumi.ResourceTransform[] {
    const transform: pulumi.ResourceTransform = ({ props, opts }) => {
      if (!this.existing) return undefined;
      const isImported = kind === "Service" || kind === "Secret";
      const id = isImported ? this.existing.find((one) => one.endsWith(`/${metadata?.name}`)) : undefined;
      return kind === "Service" && !id ? undefined : { props, opts: { ...opts, import: id, retainOnDelete: true } };
    };
    return hasEngine() ? [transform] : [];
  }

  /** What the waiting children come after. */
  after(record: pulumi.Resource): After {
    return [this.cleared[0].apply(() => record)];
  }

  follow(
    prepare: k8s.batch.v1.Job,
    prepared: After,
    addConfigMap: (manifest: object, after: After) => k8s.core.v1.ConfigMap,
  ): void {
    const { spec } = this;
    if (!spec.recovery.adopt) return;
    const isRead = prepare.id.apply(() =>
      prepare.metadata.apply((job) => {
        this.existing = reportOf(job).existing;
        return prepare;
      }),
    );
    const manifest = { metadata: metadata(spec, adoptionName(spec)) };
    this.cleared[1](addConfigMap(manifest, [...prepared, isRead]).id);
  }
}
