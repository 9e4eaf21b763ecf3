// The loop: observe, pick one step, act.
import { randomUUID } from "node:crypto";
import { setTimeout as pause } from "node:timers/promises";
import { Failure, type Topic } from "../contract/failure";
import type { Report, Run } from "../contract/goal";
import { memberHost, podName } from "../contract/names";
import type { Actor } from "./cluster/act";
import type { Journal } from "./cluster/journal";
import { ApiError } from "./cluster/kube";
import type { Lease } from "./cluster/lease";
import type { Observer, Scene } from "./cluster/observe";
import type { Access } from "./ensemble/access";
import { applyTenants, OPEN } from "./ensemble/tenants";
import { nextStep } from "./plan/next-step";
import { CODES, ZooKeeperError } from "./wire/session";

const POLL_MS = 200;
/** A soak or an image pull may take minutes, and each look lists the namespace's claims. */
const QUIET = { afterSeconds: 20, pollMs: 1000 };
/** A Role that was just made takes a moment to be honoured. */
const REFUSAL_PATIENCE_MS = 5000;

function isRefusal(error: unknown): boolean {
  if (error instanceof ZooKeeperError) return error.code === CODES.NoAuth || error.code === CODES.AuthFailed;
  return error instanceof ApiError && [400, 401, 403, 422].includes(error.status);
}

/** Runs `attempt` until it returns a result. An error that may pass, such as a lost connection, is tried again. */
export async function persist<Result>(timeoutSeconds: number, attempt: () => Promise<Result>): Promise<Result> {
  const started = Date.now();
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof Failure) throw error;
      if (Date.now() - started > (isRefusal(error) ? REFUSAL_PATIENCE_MS : timeoutSeconds * 1000)) {
        throw new Failure("the-steward-stops-early", `The steward cannot go on: ${(error as Error).message}`);
      }
      await pause(POLL_MS);
    }
  }
}

export interface Parts {
  readonly run: Run;
  readonly lease: Lease;
  readonly observer: Observer;
  readonly actor: Actor;
  readonly access: Access;
  readonly journal: Journal;
}

export class Steward {
  private readonly notes: string[] = [];
  private lastProgress = Date.now();

  constructor(private readonly parts: Parts) {}

  private async wait(scene: Scene, why: string, topic: Topic): Promise<void> {
    const { run, actor, journal } = this.parts;
    if (Date.now() - this.lastProgress > run.timeoutSeconds * 1000) {
      throw new Failure(topic, `Waited ${run.timeoutSeconds} s (rollout.timeoutSeconds) for ${why}.`);
    }
    journal.waiting(why);
    await actor.nudge(scene);
    await pause(scene.observation.quietSeconds > QUIET.afterSeconds ? QUIET.pollMs : POLL_MS);
  }

  /** Through a member's name, as a client would. */
  private async proveWrite({ pods }: Scene): Promise<Report["nodeAddresses"]> {
    const { run, access, journal } = this.parts;
    await access.asAdmin(access.endpoint(pods.get(podName(run, 0)), memberHost(run, 0)), async (session) => {
      await applyTenants(session, run.tenants);
      await session.create(`/zookeeper/steward-${randomUUID()}`, Buffer.alloc(0), OPEN, "ephemeral");
    });
    await journal.step("The ensemble meets its spec and takes writes");
    return run.disks.map((_, ordinal) => pods.get(podName(run, ordinal))?.status?.hostIP ?? "");
  }

  private async turn(): Promise<Report | undefined> {
    const { run, lease, observer, actor, journal } = this.parts;
    const scene = await observer.observe();
    lease.check(scene.observation.record);
    journal.follow(scene);
    const step = nextStep(scene.observation, run);
    if (step.do === "fail") throw new Failure(step.topic, step.message);
    if (step.do === "finish") {
      const nodeAddresses = run.phase === "converge" ? await this.proveWrite(scene) : [];
      const { done, orders } = scene.observation.record;
      const ran = Object.fromEntries(done.map((key) => [key, orders?.[key] ?? ""]));
      return { nodeAddresses, notes: step.note ? [...this.notes, step.note] : this.notes, ran };
    }
    if (step.do === "wait") {
      if (step.bounded) this.lastProgress = Date.now();
      await this.wait(scene, step.why, step.topic);
      return undefined;
    }
    if (step.why) await journal.step(step.why);
    await actor.act(step, scene);
    if (step.do === "writeRecord" && step.note) this.notes.push(step.note);
    this.lastProgress = Date.now();
    return undefined;
  }

  async work(): Promise<Report> {
    for (;;) {
      const report = await persist(this.parts.run.timeoutSeconds, () => this.turn());
      if (report) return report;
    }
  }
}
