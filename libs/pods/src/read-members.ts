import { messageOf } from '#api/errors';
import type { LedgerSpec, PodOwner } from '#api/kinds/ledger';
import { parseSelector, selects } from '#api/selector';
import { clip, compareText } from '#api/words';
import type { Fleet } from '#fleet/fleet';
import { within, type Runtime } from '#runtime/runtime';
import type { PodBudget } from './decision/pod-rules.js';
import type { MemberPods } from './decision/pod-copies.js';
import { knownMembersOf, MAX_SELECTED } from './decision/pod-state.js';
import { ownerKeyOf, type OwnerRef, type PodFacts } from './decision/pod.js';
import type { MemberClient, MemberClients, Scale } from './members/member-client.js';

/** A request may wait for one round and then have its own, all inside the webhook's timeout. */
export const MEMBER_TIMEOUT_MS = 3000;

type ScaledOwner = [OwnerRef, Scale | undefined];

export interface MemberSources {
  readonly fleet: Fleet;
  readonly members: MemberClients;
  readonly runtime: Runtime;
}

/**
 * The clusters that the budget selects, among the MemberClusters and the clusters that unmoor has credentials for. If
 * there are no MemberClusters to show that a cluster has left, those that the ledger remembers count too.
 */
export function clustersOf(
  { fleet, members }: MemberSources,
  budget: PodBudget,
  ledger: LedgerSpec | undefined,
): string[] {
  const listed =
    fleet.members.size > 0
      ? [...fleet.members.values()].map(({ name }) => name)
      : knownMembersOf(budget, ledger).map(({ cluster }) => cluster);
  return [...new Set([...listed, ...members.names()])]
    .filter((cluster) => selects(budget.spec.clusterSelector, fleet.members.get(cluster)?.labels))
    .sort(compareText);
}

/** Reads every member that the budget selects. The pods come from a live list, unless `cachedPods` is given. */
export function readMembers(
  sources: MemberSources,
  budget: PodBudget,
  ledger: LedgerSpec | undefined,
  cachedPods?: (cluster: string) => Promise<PodFacts[]>,
): Promise<MemberPods[]> {
  const { namespace, selector } = budget.spec;
  // Owners are remembered even after the selector is edited: one whose only pod is missing could not be found again.
  const known = new Map(ledger?.pods?.members?.map(({ cluster, owners }) => [cluster, owners]));
  const readMember = async (cluster: string): Promise<MemberPods> => {
    const labels = sources.fleet.members.get(cluster)?.labels;
    try {
      const member = sources.members.get(cluster);
      const pods = cachedPods?.(cluster) ?? member.pods(namespace, selector, MAX_SELECTED);
      const counted = readOwners(member, budget, pods, known.get(cluster) ?? []);
      return { cluster, labels, ...(await within(sources.runtime, MEMBER_TIMEOUT_MS, cluster, counted)) };
    } catch (error) {
      return { cluster, labels, problem: clip(messageOf(error), 500) };
    }
  };
  return Promise.all(clustersOf(sources, budget, ledger).map(readMember));
}

/** Finds the pods' owners and their scales. `unowned` names a pod that has no owner with a scale, if there is one. */
async function readOwners(
  member: MemberClient,
  { spec: { namespace, selector } }: PodBudget,
  listing: Promise<PodFacts[]>,
  known: readonly PodOwner[],
): Promise<{ pods: PodFacts[]; owners: PodOwner[]; unowned?: string }> {
  const scales = new Map<string, Promise<ScaledOwner>>();
  const scaleOf = (owner: OwnerRef): Promise<ScaledOwner> => {
    const key = ownerKeyOf(owner);
    const read = scales.get(key) ?? member.scaleOf(namespace, owner).then((scale): ScaledOwner => [owner, scale]);
    scales.set(key, read);
    return read;
  };
  // An owner whose only pod has just gone is known from the ledger alone.
  const recalled = known.map(async (owner) => scaleOf(await member.scalerOf(namespace, owner)));
  const [pods] = await Promise.all([listing, ...recalled]);
  const live = pods.filter(({ state }) => state !== 'Finished');
  const controllers = new Map(pods.flatMap(({ owner }) => (owner ? [[ownerKeyOf(owner), owner] as const] : [])));
  const [scaled, inUse] = [new Set<string>(), new Set<string>()];
  await Promise.all(
    [...controllers].map(async ([key, controller]) => {
      const [scaler, scale] = await scaleOf(await member.scalerOf(namespace, controller));
      inUse.add(ownerKeyOf(scaler));
      if (scale) scaled.add(key);
    }),
  );

  const owners: PodOwner[] = [];
  for (const [owner, scale] of await Promise.all(scales.values())) {
    if (!scale?.replicas) continue;
    if (!inUse.has(ownerKeyOf(owner)) && scale.selector) {
      // This owner has no selected pod. If all its pods exist but are no longer selected, it is not expected any more.
      const theirs = await member.pods(namespace, parseSelector(scale.selector), scale.replicas);
      if (theirs.length >= scale.replicas && !theirs.some(({ labels }) => selects(selector, labels))) continue;
    }
    owners.push({ apiVersion: owner.apiVersion, kind: owner.kind, name: owner.name, replicas: scale.replicas });
  }
  const unowned = live.find(({ state, owner }) => state !== 'Leaving' && !(owner && scaled.has(ownerKeyOf(owner))));
  return { pods, owners: owners.sort((a, b) => compareText(ownerKeyOf(a), ownerKeyOf(b))), unowned: unowned?.name };
}
