import type { LedgerEntries } from '#api/kinds/ledger';
import { refOf } from '#api/object';
import type { Copy } from '#engine/model';
import type { PlacementFacts } from '#kubefleet/placement';
import { candidatesFor } from '#kubefleet/scheduler/candidates';
import type { Fleet } from './fleet.js';
import { hasNamespaceFor } from './namespaces.js';
import { outageOf } from './outages.js';

export const NEEDS_UPDATE_RUN =
  'its strategy is External, so a new copy waits until someone starts a staged update run';

interface NoSpare {
  /** The reason, as a clause that can be joined to a message. */
  readonly why: string;
  readonly fix: string;
}

/**
 * Why no replacement would start by itself if this copy of a PickN placement went, or undefined if one would.
 * It checks the cluster that the scheduler would really pick: a better one further down its list is of no use.
 */
export function noSpareFor(
  fleet: Fleet,
  placement: PlacementFacts,
  target: Pick<Copy, 'uid' | 'slot'>,
  { reservations = [] }: LedgerEntries,
  nowMs: number,
): NoSpare | undefined {
  if (placement.external)
    return { why: NEEDS_UPDATE_RUN, fix: 'raise its numberOfClusters and roll it out there first, or use force' };

  // Copies that are already granted get their replacements first.
  const going = new Set([target.uid, ...reservations.map(({ copy }) => copy.uid)]);
  const held = fleet.bindings.by('placement', placement.key).filter(({ leaving, wanted }) => wanted && !leaving);
  const staying = held.filter(({ uid }) => !going.has(uid));
  const excluded = new Set([target.slot, ...held.filter(({ uid }) => going.has(uid)).map(({ slot }) => slot)]);
  const { picks, whyNoMore } = candidatesFor(fleet, placement, { staying, excluded, count: excluded.size }, nowMs);
  if (picks.length < excluded.size)
    return { why: `no other cluster can take it: ${whyNoMore ?? ''}`, fix: 'add or uncordon a cluster that suits it' };

  const { namespace = '' } = refOf(placement.key);
  for (const pick of picks) {
    if (!hasNamespaceFor(fleet, placement, pick)) {
      const why = `the scheduler would replace it on ${pick}, which is not known to have the namespace ${namespace}`;
      return { why, fix: `place the namespace on ${pick} first` };
    }
    if (outageOf(fleet, pick)) {
      const why = `the scheduler would replace it on ${pick}, which is not yet back in service`;
      return { why, fix: `wait for ${pick}, or cordon it` };
    }
  }
  return undefined;
}
