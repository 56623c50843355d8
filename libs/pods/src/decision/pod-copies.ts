import type { KnownMember, PodOwner } from '#api/kinds/ledger';
import type { Labels } from '#api/object';
import type { Copy } from '#engine/model';
import { rulesOf, type PodBudget } from './pod-rules.js';
import { slotOf, type PodFacts } from './pod.js';

/** A pod that is starting is not Ready either, so a pod counts as failed only after this long. */
const FAILED_AFTER_MS = 10 * 60_000;

function copyOf(slot: string, { name, uid, state, sinceMs }: PodFacts, nowMs: number): Copy {
  const service =
    state === 'Ready'
      ? { servingSinceMs: sinceMs }
      : { whyNotServing: state === 'Pending' ? 'pending' : 'not Ready', failedAtMs: sinceMs + FAILED_AFTER_MS };
  const leaving = state === 'Leaving';
  // A pod on a dead node never finishes terminating, and must not keep a health gate closed for ever.
  const dead = leaving && nowMs - sinceMs > FAILED_AFTER_MS;
  const host = dead ? 'Silent' : 'Healthy';
  return { name, uid, version: '', slot, host, dead, leaving, placed: true, wanted: true, ...service };
}

/** The pods that a budget selects in one member, or why that member cannot be read. */
export type MemberPods = { readonly cluster: string; readonly labels?: Labels } & (
  | { readonly pods: readonly PodFacts[]; readonly owners: readonly PodOwner[]; readonly unowned?: string }
  | { readonly problem: string }
);

export interface PodCopies {
  readonly members: readonly KnownMember[];
  /** By slot: the copies that count as unavailable because of a hold, as they would be without it. */
  readonly held: ReadonlyMap<string, Copy>;
  /** By slot. */
  readonly podStates: ReadonlyMap<string, PodFacts['state']>;
  /** By cluster, why it cannot be seen. */
  readonly unseenClusters: ReadonlyMap<string, string>;
  readonly copies: readonly Copy[];
  /** Slots whose pod has no owner with a scale. */
  readonly unowned: readonly string[];
  /** By slot. */
  readonly labels: ReadonlyMap<string, Labels>;
}

/**
 * Turns the members' pods into the engine's copies. A member that cannot be read keeps the owners that the ledger
 * remembers. A pod in one of the `heldSlots` counts as unavailable, since an admitted eviction may still delete it.
 */
export function podCopiesOf(
  object: PodBudget,
  memberPods: readonly MemberPods[],
  known: readonly KnownMember[],
  heldSlots: ReadonlySet<string>,
  nowMs: number,
): PodCopies {
  const { topologyOf } = rulesOf(object);
  const members: KnownMember[] = [];
  const copies: Copy[] = [];
  const unowned: string[] = [];
  const labels = new Map<string, Labels>();
  const held = new Map<string, Copy>();
  const podStates = new Map<string, PodFacts['state']>();
  const unseenClusters = new Map<string, string>();

  for (const result of memberPods) {
    const { cluster } = result;
    if ('problem' in result) {
      unseenClusters.set(cluster, result.problem);
      members.push(...known.filter((member) => member.cluster === cluster));
      continue;
    }
    if (result.unowned !== undefined) unowned.push(slotOf(cluster, result.unowned));
    if (result.unowned === undefined || result.owners.length > 0) members.push({ cluster, owners: [...result.owners] });
    for (const pod of result.pods) {
      const slot = slotOf(cluster, pod.name);
      podStates.set(slot, pod.state);
      if (pod.state === 'Finished') continue;
      const copy = copyOf(slot, pod, nowMs);
      labels.set(slot, topologyOf(pod, result.labels));
      if (heldSlots.has(slot)) held.set(slot, copy);
      const whyNotServing = 'within reach of an admitted eviction';
      copies.push(held.has(slot) ? { ...copy, servingSinceMs: undefined, whyNotServing } : copy);
    }
  }
  return { members, copies, unowned, labels, held, podStates, unseenClusters };
}
