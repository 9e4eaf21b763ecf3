// Lets the update go on as soon as kubectl sees prepare's report, which is the last thing that prepare writes.
// Kubernetes takes over two seconds more to notice that the Job has ended. Without kubectl, the update waits for that.
import type * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { ObjectMeta } from "kubernetes-types/meta/v1";
import { REPORT_KEY } from "../../common/contract/names";
import { type After, hook, reveal } from "./hooks";
import { kubectlFor } from "./kubectl";

export interface Prepared {
  /** The uid of the Job `prepare`. It is unknown while that Job has yet to run. */
  readonly uid: pulumi.Output<string>;
  /** The StatefulSet has this in its `dependsOn`, and so waits until prepare has reported. */
  readonly after: Promise<pulumi.Resource>;
}

export class HeadStart {
  readonly beforeCreate: pulumi.ResourceHook[];
  private readonly ended = new AbortController();
  private onReport?: (uid: string) => void;
  private readonly reported = new Promise<string>((resolve) => (this.onReport = resolve));

  /** `job` is the Job's logical name. */
  constructor(
    job: string,
    private readonly component: pulumi.Resource,
  ) {
    this.beforeCreate = hook(`${job}-is-watched`, (args) => this.watch(args), false);
  }

  private async watch({ newInputs }: pulumi.ResourceHookArgs): Promise<void> {
    const { name = "", namespace = "" } = (await reveal<{ metadata?: ObjectMeta }>(newInputs)).inputs.metadata ?? {};
    const onLine = (line: string): void => {
      const [uid, report] = line.split(" ");
      if (uid && report) this.onReport?.(uid);
    };
    const format = `-o=jsonpath={.metadata.uid} {.metadata.annotations.${REPORT_KEY}}{"\\n"}`;
    const watch = ["get", "jobs", "--watch", `--field-selector=metadata.name=${name}`, format];
    const kubectl = await kubectlFor(this.component, namespace);
    kubectl(watch, { signal: this.ended.signal, onLine }).catch(() => undefined);
  }

  /**
   * Pulumi would wait for the Job's end if anything depended on the Job, so the StatefulSet depends on `earlier`
   * instead. It depends on the Job only if that has failed, which stops `--continue-on-error` from going on.
   */
  follow(job: k8s.batch.v1.Job, succeeded: After, earlier: pulumi.Resource): Prepared {
    const uid = pulumi.all(succeeded).apply(() => job.metadata.apply((metadata) => metadata?.uid ?? ""));
    const atEnd = reveal<{ uid?: string }>({ uid }).then(({ inputs }) => inputs.uid);
    const first = Promise.race([this.reported, atEnd]).finally(() => this.ended.abort());
    return {
      uid: pulumi.output(first.then((known) => known ?? (pulumi.unknown as unknown as string))),
      after: first.then((known) => (known === undefined && !pulumi.runtime.isDryRun() ? job : earlier)),
    };
  }
}
