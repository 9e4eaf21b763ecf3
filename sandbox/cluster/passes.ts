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
