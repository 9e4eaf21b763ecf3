/** Returns a function that asks for a pass over the jobs. One pass runs at a time, however often it is asked meanwhile. */
export function inPasses(jobs: () => (() => Promise<void>)[]): () => void {
  let passes = Promise.resolve();
  let isWaiting = false;
  return () => {
    if (isWaiting) return;
    isWaiting = true;
    passes = passes.then(async () => {
      isWaiting = false;
      for (const job of jobs()) await job().catch(console.error);
    });
  };
}

/** Counts failures, and has each retried after 1 s, 2 s, 4 s and so on up to 5 minutes, as the CSI sidecars do. */
export class Retries {
  private readonly failures = new Map<string, number>();
  private readonly waiting = new Set<string>();

  constructor(private readonly askForPass: () => void) {}

  count(key: string): number {
    return this.failures.get(key) ?? 0;
  }

  isWaiting(key: string): boolean {
    return this.waiting.has(key);
  }

  /** Returns the new count. */
  fail(key: string): number {
    const earlier = this.count(key);
    this.failures.set(key, earlier + 1);
    this.waiting.add(key);
    setTimeout(
      () => {
        this.waiting.delete(key);
        this.askForPass();
      },
      Math.min(2 ** earlier, 300) * 1000,
    );
    return earlier + 1;
  }
}
