import type { KnownMember } from '#api/kinds/ledger';
import type { Labels } from '#api/object';
import type { Copy } from '#engine/snapshot';
import { rulesOf, type PodBudget } from './budget.js';
import { slotOf, type PodFacts } from './pod.js';
import type { PodState, Sighting } from './snapshot.js';

/** A pod that is starting is not Ready either. */
const FAILED_AFTER_MS = 10 * 60_000;

function copyOf(slot: string, { name, uid, state, sinceMs }: PodFacts, nowMs: number): Copy {
  const service =
    state === 'Ready'
      ? { servingSinceMs: sinceMs }
      : { trouble: state === 'Pending' ? 'pending' : 'not Ready', failedAtMs: sinceMs + FAILED_AFTER_MS };
  // A pod on a dead node never finishes leaving, and must not keep a health gate closed for ever.
  const dead = state === 'Leaving' && nowMs - sinceMs > FAILED_AFTER_MS;
  return {
    name,
    uid,
    version: '',
    slot,
    host: dead ? 'Silent' : 'Healthy',
    dead,
    leaving: state === 'Leaving',
    placed: true,
    wanted: true,
    ...service,
  };
}

interface Gathered extends Pick<PodState, 'members' | 'held' | 'podStates' | 'unseenClusters'> {
  readonly copies: readonly Copy[];
  /** Slots whose pod has no owner with a scale. */
  readonly unowned: readonly string[];
  /** By slot. */
  readonly labels: ReadonlyMap<string, Labels>;
}

/** A member that cannot be seen keeps the owners that the ledger knows. A pod in a slot `atRisk` does not serve. */
export function gather(
  object: PodBudget,
  sightings: readonly Sighting[],
  known: readonly KnownMember[],
  atRisk: ReadonlySet<string>,
  nowMs: number,
): Gathered {
  const { topologyOf } = rulesOf(object);
  const members: KnownMember[] = [];
  const copies: Copy[] = [];
  const unowned: string[] = [];
  const labels = new Map<string, Labels>();
  const held = new Map<string, Copy>();
  const podStates = new Map<string, PodFacts['state']>();
  const unseenClusters = new Map<string, string>();

  for (const sighting of sightings) {
    const { cluster } = sighting;
    if ('problem' in sighting) {
      unseenClusters.set(cluster, sighting.problem);
      members.push(...known.filter((member) => member.cluster === cluster));
      continue;
    }
    if (sighting.unowned !== undefined) unowned.push(slotOf(cluster, sighting.unowned));
    if (sighting.unowned === undefined || sighting.owners.length > 0)
      members.push({ cluster, owners: [...sighting.owners] });
    for (const pod of sighting.pods) {
      podStates.set(slotOf(cluster, pod.name), pod.state);
      if (pod.state === 'Finished') continue;
      const copy = copyOf(slotOf(cluster, pod.name), pod, nowMs);
      labels.set(copy.slot, topologyOf(pod, sighting.labels));
      if (atRisk.has(copy.slot)) held.set(copy.slot, copy);
      const trouble = 'within reach of an admitted eviction';
      copies.push(held.has(copy.slot) ? { ...copy, servingSinceMs: undefined, trouble } : copy);
    }
  }
  return { members, copies, unowned, labels, held, podStates, unseenClusters };
}
