// In a drain, a namespace's carrier is replaced first, then the placements inside it move, and then the old carrier goes.
import { refOf } from '#api/object';
import { budgetWithReplaceFirst } from '#engine/replace-first';
import type { BindingFacts } from '#kubefleet/binding';
import { matchesPolicy } from '#kubefleet/scheduler/filters';
import { CORDON, tolerates } from '#kubefleet/taints';
import { carriersOn } from '../namespaces.js';
import { snapshotOf } from '../placement-snapshot.js';
import { suitableClusters } from './pick-cluster.js';
import type { StepContext } from './request.js';
import { replacementOf } from './review-record.js';
import { whyNoExtraCopy } from './surge.js';

/** The clusters to which the drain is moving the carrier, or may move it. */
function destinationsOf({ fleet, request, nowMs }: StepContext, carrier: BindingFacts): string[] {
  const placement = fleet.placementOf(carrier);
  if (!placement || carrier.leaving) return [];
  const record = replacementOf(fleet, carrier);
  if (record) return [record.clusterName];
  const snapshot = snapshotOf(fleet, placement.key, nowMs);
  const isWanted = request.replaceFirst === true || budgetWithReplaceFirst(snapshot, true) !== undefined;
  const why = whyNoExtraCopy(placement, snapshot) ?? request.whyCreateRefused?.(placement.key);
  if (!isWanted || why !== undefined || tolerates(placement.tolerations, CORDON)) return [];
  return suitableClusters({ fleet, placement, snapshot, target: carrier, nowMs }).map(({ member }) => member.name);
}

/** The carrier whose replacement will bring the placement's namespace to a cluster that suits the placement, if any. */
export function awaitedCarrierOf(context: StepContext): string | undefined {
  const { fleet, placement, snapshot, target, request } = context;
  const { namespace } = refOf(placement.key);
  if (!request.inDrain || namespace === undefined) return undefined;
  const suits = (cluster: string): boolean => {
    const member = fleet.members.get(cluster);
    return (
      member !== undefined && matchesPolicy(placement, member) && !snapshot.copies.some(({ slot }) => slot === cluster)
    );
  };
  return carriersOn(fleet, target.slot, namespace).find((each) => destinationsOf(context, each).some(suits))?.placement;
}
