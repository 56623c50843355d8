export const PHASES = ['Pending', 'Waiting', 'Evicting', 'Evicted', 'Blocked', 'Invalid', 'WouldEvict'] as const;
export type Phase = (typeof PHASES)[number];

const FINAL_PHASES: readonly Phase[] = ['Evicted', 'Blocked', 'Invalid', 'WouldEvict'];

export function isFinished(eviction: { status?: { phase?: Phase } }): boolean {
  const phase = eviction.status?.phase;
  return phase !== undefined && FINAL_PHASES.includes(phase);
}

/** What a budget's rules refuse with. Where several apply, the first in this list is reported. */
export const REFUSAL_CODES = [
  'BudgetMisconfigured',
  'BudgetExhausted',
  'TopologyUnknown',
  'ZoneDisrupted',
  'PartitionDisrupted',
  'OutsideWindow',
  'HealthGateClosed',
] as const;
export type RefusalCode = (typeof REFUSAL_CODES)[number];

export const CODES = [
  'PlacementNotFound',
  'PlacementDeleting',
  'BindingNotFound',
  'AmbiguousBinding',
  'AlreadyDeleting',
  'AlreadyReserved',
  'Forced',
  'NotPlaced',
  'NoBudget',
  ...REFUSAL_CODES,
  'WithinBudget',
  'BindingFailed',
  'ViewStale',
] as const;
export type Code = (typeof CODES)[number];
