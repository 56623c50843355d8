import type { Snapshot } from './snapshot.js';

/** When a copy next matures or counts as failed, with no event to say so. Infinity if none will. */
export function nextChangeMs({ copies, budgets }: Snapshot, nowMs: number): number {
  const delaysMs = budgets.flatMap(({ rules }) => (rules.minReadySeconds ? [rules.minReadySeconds * 1000] : []));
  let soonestMs = Infinity;
  for (const { servingSinceMs = Infinity, failedAtMs = Infinity, minReadySeconds } of copies) {
    const matureAtMs = minReadySeconds ? servingSinceMs + minReadySeconds * 1000 : Infinity;
    for (const atMs of [failedAtMs, matureAtMs, ...delaysMs.map((delayMs) => servingSinceMs + delayMs)]) {
      if (atMs > nowMs && atMs < soonestMs) soonestMs = atMs;
    }
  }
  return soonestMs;
}
