// What budgets would say if asked now. This is for people: no decision reads it.
import { jsonPathFault } from '#api/json-path';
import type { BudgetStanding } from '#api/kinds/eviction';
import { compareText } from '#api/words';
import { titleOf } from './budgets.js';
import { typicalCensus, type Census } from './census.js';
import { isZero, requiredBy } from './count.js';
import { supposeEvicted } from './ledger.js';
import { nextChangeMs } from './next-change.js';
import { misconfigured, type Refusal } from './rules/rule.js';
import { windowState } from './rules/windows.js';
import { bySeverity, rule, standingOf } from './ruling.js';
import type { Budget, Copy, Snapshot } from './snapshot.js';
import { spreadOf, trackOf } from './spread.js';
import { asAvailable } from './unavailable.js';

export interface Headroom {
  /** How many available copies could go now, one after another. A health gate counts as open, for one. */
  readonly allowed: number;
  /** Why none can, unless that is for want of copies. */
  readonly refusal?: Refusal;
}

/** The first copy to go picks the zone for the rest. */
function largestZoneFirst(census: Census, budgets: readonly Budget[]): Copy[] {
  const key = budgets.find(({ rules }) => rules.zones)?.rules.zones?.topologyKey;
  const zones = key === undefined ? [] : [...spreadOf(census, trackOf('zones', key)).domains.values()];
  const sizes = new Map(zones.flatMap(({ up }) => up.map((slot) => [slot, up.length])));
  const sizeAt = ({ slot }: Copy): number => sizes.get(slot) ?? 0;
  return [...census.up.values()].sort((a, b) => sizeAt(b) - sizeAt(a) || compareText(a.slot, b.slot));
}

export function headroomOf(snapshot: Snapshot, budgets: readonly Budget[], nowMs: number): Headroom {
  const minReadySeconds = Math.max(0, ...budgets.map(({ rules }) => rules.minReadySeconds ?? 0));
  const census = typicalCensus(snapshot, nowMs, minReadySeconds);
  const candidates = largestZoneFirst(census, budgets);
  const alike = !budgets.some(({ rules }) => rules.zones ?? rules.partitions ?? rules.healthGate);

  let [trial, allowed] = [snapshot, 0];
  let first: Refusal | undefined;
  for (const target of candidates) {
    const rulings = budgets.map((budget) => rule(trial, budget, target, nowMs));
    const [refusal] = rulings.flatMap((ruling) => ruling.refusal ?? []).sort(bySeverity);
    first ??= refusal;
    if (alike) {
      // Every copy gets the same answer, so the first tells all.
      allowed = refusal ? 0 : Math.min(candidates.length, ...rulings.map(({ standing }) => standing.allowed));
      break;
    }
    if (refusal) continue;
    trial = supposeEvicted(trial, target, nowMs);
    if (++allowed === snapshot.subject.headroomUpTo) break;
  }
  return allowed > 0 ? { allowed } : { allowed, refusal: first };
}

export interface Outlook extends Headroom {
  readonly standing: BudgetStanding;
  /** Why the budget would allow nothing even with every copy available. */
  readonly never?: Refusal;
  /** When time alone may change this. */
  readonly recheckAtMs: number;
  /** No copy is wanted and none exists, as with PickN 0, so the budget holds nothing back. */
  readonly empty: boolean;
}

/** The outlook with the least room first. One with nothing to guard says nothing about the budget, and comes last. */
export function byTightness(a: Outlook, b: Outlook): number {
  return Number(a.empty) - Number(b.empty) || a.allowed - b.allowed || Number(!a.refusal) - Number(!b.refusal);
}

/** Why the budget would allow nothing with everything available, the gravest cause first: mending a lesser one would not help. */
export function lastingRefusalsOf(
  budget: Budget,
  outlooks: readonly Pick<Outlook, 'never'>[],
  nowMs: number,
): Refusal[] {
  return [faultOf(budget, nowMs), ...outlooks.map(({ never }) => never)]
    .filter((never) => never !== undefined)
    .sort(bySeverity);
}

/** `mostCopies` is how many the placement has when whole. */
export function outlookOf(snapshot: Snapshot, budget: Budget, mostCopies: number, nowMs: number): Outlook {
  const { minReadySeconds, windows } = budget.rules;
  const headroom = headroomOf(snapshot, [budget], nowMs);
  const window = windows && windowState(windows, nowMs);
  const timesMs = [headroom.refusal?.untilMs, window && 'untilMs' in window ? window.untilMs : undefined];
  const census = typicalCensus(snapshot, nowMs, minReadySeconds);
  return {
    ...headroom,
    standing: standingOf(budget, census),
    empty: mostCopies === 0 && snapshot.copies.length === 0,
    never: headroom.allowed > 0 ? undefined : whyNever(snapshot, budget, mostCopies, nowMs),
    recheckAtMs: Math.min(nextChangeMs(snapshot, nowMs), ...timesMs.map((ms) => ms ?? Infinity)),
  };
}

/** What is wrong with the rules themselves, whatever they select. */
export function faultOf(budget: Budget, nowMs: number): Refusal | undefined {
  const { maxUnavailable, zones, partitions, windows, healthGate } = budget.rules;
  const window = windows && windowState(windows, nowMs);
  if (window && 'fault' in window)
    return { code: 'BudgetMisconfigured', message: `${titleOf(budget)} ${window.fault}` };
  const pathFault = healthGate?.http.jsonPath && jsonPathFault(healthGate.http.jsonPath);
  if (pathFault)
    return { code: 'BudgetMisconfigured', message: `${titleOf(budget)} has a health gate whose ${pathFault}` };
  const limits = { '': maxUnavailable, 'zones.': zones?.maxUnavailable, 'partitions.': partitions?.maxUnavailable };
  const [path] = Object.entries(limits).find(([, value]) => isZero(value)) ?? [];
  if (path === undefined) return undefined;
  return { code: 'BudgetExhausted', message: `${titleOf(budget)} sets ${path}maxUnavailable to 0; raise it` };
}

function whyNever(snapshot: Snapshot, budget: Budget, mostCopies: number, nowMs: number): Refusal | undefined {
  if (budget.fault) return misconfigured({ snapshot, budget }, budget.fault);
  const required = requiredBy(budget.rules, snapshot.expected);
  if (typeof required !== 'number') return misconfigured({ snapshot, budget }, required.fault);
  const fault = faultOf(budget, nowMs);
  if (fault) return fault;
  if (mostCopies > 0 && required >= mostCopies) {
    const message = `${titleOf(budget)} requires ${required} and ${snapshot.name} has at most ${mostCopies}; lower it or add copies`;
    return { code: 'BudgetExhausted', message };
  }

  // Where the copies stand tells something only once all of them are placed.
  const copies = snapshot.copies
    .filter(({ wanted, leaving, host }) => wanted && !leaving && host !== 'Gone')
    .map(asAvailable);
  if (copies.length < mostCopies) return undefined;
  const timeless = { ...budget, rules: { ...budget.rules, windows: undefined, healthGate: undefined } };
  return headroomOf({ ...snapshot, copies, ledger: {} }, [timeless], nowMs).refusal;
}
