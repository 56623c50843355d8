import type { Snapshot } from './model.js';

/** When a copy next reaches its `minReadySeconds` or counts as failed, which no watch event announces, or Infinity. */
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
