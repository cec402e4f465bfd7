const latest = new Map<string, Promise<unknown>>();

/** Runs the jobs of one key one after another, so that a later one finds what an earlier one has cached. */
export function inTurn<T>(key: string, job: () => Promise<T>): Promise<T> {
  const result = (latest.get(key) ?? Promise.resolve()).then(job, job);
  const forget = (): boolean => latest.get(key) === result && latest.delete(key);
  latest.set(key, result);
  result.then(forget, forget);
  return result;
}
