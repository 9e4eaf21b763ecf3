import { setTimeout as pause } from "node:timers/promises";
import { Failure } from "../../common/contract/failure";
import { CODES, ZooKeeperError } from "../../common/zookeeper/session";
import { ApiError } from "./kube";

const RETRY_MS = 200;

/** A refusal is retried for this long, because a Role that was just created takes a moment to be honoured. */
const REFUSAL_PATIENCE_MS = 5000;

function isRefusal(error: unknown): boolean {
  if (error instanceof ZooKeeperError)
    return [CODES.NoAuth, CODES.AuthFailed, CODES.SessionClosedRequireSaslAuth].includes(error.code);
  return error instanceof ApiError && [400, 401, 403, 422].includes(error.status);
}

/** Runs `attempt` until it returns a result. An error that may pass, such as a lost connection, is tried again. */
export async function retry<Result>(timeoutSeconds: number, attempt: () => Promise<Result>): Promise<Result> {
  const started = Date.now();
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (error instanceof Failure) throw error;
      if (Date.now() - started > (isRefusal(error) ? REFUSAL_PATIENCE_MS : timeoutSeconds * 1000)) {
        throw new Failure("the-steward-stops-early", `The steward cannot go on: ${(error as Error).message}`);
      }
      await pause(Math.max(RETRY_MS, error instanceof ApiError ? error.retryAfterSeconds * 1000 : 0));
    }
  }
}
