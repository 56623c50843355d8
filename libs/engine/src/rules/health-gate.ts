import { listOf } from '#api/words';
import { titleOf } from '../budgets.js';
import type { Snapshot } from '../snapshot.js';
import { timeOf, type Refusal, type Rule } from './rule.js';

const DEFAULT_SETTLE_SECONDS = 10;

/** Slots where a disruption is under way, which the application may not have noticed yet. */
export function slotsInMotion({ copies, ledger }: Snapshot): string[] {
  const leaving = copies.filter((copy) => copy.leaving && !copy.dead);
  return [...new Set([...(ledger.reservations ?? []), ...leaving].map(({ slot }) => slot))].sort();
}

/** Passes while there is no reading and one could be believed: the verdict then asks for it. */
export const passesHealthGate: Rule = ({ snapshot, budget, nowMs, reading }) => {
  if (!budget.rules.healthGate) return undefined;
  const { settleSeconds = DEFAULT_SETTLE_SECONDS } = budget.rules.healthGate;
  const closed = (why: string, untilMs?: number): Refusal => ({
    code: 'HealthGateClosed',
    message: `the health gate of ${titleOf(budget)} is closed for ${snapshot.name}: ${why}`,
    untilMs,
  });

  const moving = slotsInMotion(snapshot);
  if (moving.length > 0) {
    return closed(`it is still leaving ${listOf(moving)}, and the gate is asked ${settleSeconds}s after that ends`);
  }
  const { quietSince } = snapshot.ledger;
  const settledMs = quietSince === undefined || settleSeconds === 0 ? 0 : Date.parse(quietSince) + settleSeconds * 1000;
  if (settledMs > nowMs) {
    return closed(`it is asked ${settleSeconds}s after the last disruption, at ${timeOf(settledMs)}`, settledMs);
  }
  return reading && !reading.open ? closed(reading.message) : undefined;
};
