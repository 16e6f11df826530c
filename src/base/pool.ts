/**
 * Runs `work` on each item, `width` at a time. After a failure it starts no more, lets the running
 * ones end, and throws the first failure.
 */
export async function inParallel<T>(
  items: Iterable<T>,
  width: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  const queue = [...items];
  const failures: unknown[] = [];
  let next = 0;
  await Promise.all(Array.from({ length: width }, async () => {
    while (next < queue.length && !failures.length) {
      await work(queue[next++]).catch((error) => failures.push(error));
    }
  }));
  if (failures.length) throw failures[0];
}
