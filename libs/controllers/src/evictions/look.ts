import { ApiError, messageOf, unless } from '#api/errors';
import { BUDGET, DRAIN, LEDGER, NAMESPACED_BUDGET, type Kind } from '#api/kind';
import { keyOf, ownerOf, refOf, type ObjectRef, type Stored } from '#api/object';
import { LABEL_VALUE } from '#api/schema/formats';
import type { Snapshot } from '#engine/snapshot';
import { readBinding, type BindingFacts } from '#fleet/binding';
import { readKubeFleetBudget } from '#fleet/budget';
import {
  BINDING,
  kindsIn,
  KUBEFLEET_BUDGET,
  MEMBER,
  NAMESPACED_BINDING,
  PLACEMENT_LABEL,
  type Binding,
} from '#fleet/kinds';
import { readPlacement, type PlacementFacts } from '#fleet/placement';
import { snapshotOf, type DirectReads } from '#fleet/snapshot';
import { listAll } from '#store/port';
import type { Context } from '../context.js';
import type { Ledger, TakenLedger } from '../ledgers.js';
import { allOf } from '../runtime.js';
import { isLive, type Eviction } from '../view/view.js';

/** A look starts again if the placement was replaced under it. */
const MAX_LOOKS = 3;

/** One placement as it was at some moment after its evictions and its ledger were taken. */
export interface Look {
  readonly evictions: readonly Eviction[];
  readonly snapshot: Snapshot;
  readonly nowMs: number;
  /** Both unset if there is no such placement. */
  readonly placement?: PlacementFacts;
  readonly ledger?: TakenLedger;
  /** Ledgers of placements that had this name and are gone. */
  readonly abandoned: readonly Ledger[];
}

/** `distrust` reads the evictions and the ledger directly, as after a conflict. */
export async function look(context: Context, key: string, distrust: boolean): Promise<Look> {
  const { store, view, runtime } = context;
  let evictions = view.evictions.by('live', key);
  if (distrust) evictions = await reread(context, evictions);
  // Nothing that a dry run writes would reveal a stale ledger, and a claim means that someone else was here.
  const readOnly = evictions.length > 0 && evictions.every(({ spec }) => spec.dryRun);
  let direct = distrust || evictions.some(({ spec, status }) => spec.dryRun === true || status?.phase === 'Evicting');

  let uid = view.fleet.placements.get(key)?.uid;
  for (let attempt = 0; attempt < MAX_LOOKS; attempt++, direct = true) {
    // The ledger comes first. In the other order, one that has released a binding could meet a view that still shows it.
    const others = view.fleet.ledgers.by('placement', key);
    let stored = uid === undefined ? undefined : view.fleet.ledgers.get(uid);
    if (uid !== undefined && direct) stored = await view.keep(LEDGER, store.get(LEDGER, { name: uid }));

    const reads = await passBarrier(context, key, evictions, stored, readOnly);
    while (view.mustReadCrds) await view.readCrds();
    const { placement } = reads;
    if (placement && placement.uid !== uid) {
      uid = placement.uid;
      continue;
    }
    if (!view.synced) throw new ApiError('Unavailable', view.problems().join('; '));
    const nowMs = runtime.now();
    const snapshot = snapshotOf(view.fleet, key, nowMs, { ...reads, ledger: placement && stored });
    const ledger = placement && { name: placement.uid, placement: key, stored };
    const abandoned = others.filter(({ metadata }) => metadata.name !== placement?.uid);
    return { evictions, snapshot, nowMs, placement, ledger, abandoned };
  }
  throw new ApiError('Conflict', `placement ${key} keeps being replaced`);
}

async function reread({ view }: Context, evictions: readonly Eviction[]): Promise<Eviction[]> {
  const read = await Promise.all(evictions.map(({ metadata }) => view.reread(metadata)));
  return read.flatMap((eviction) => (eviction && isLive(eviction) ? eviction : []));
}

function readListed(binding: Stored<Binding>): BindingFacts {
  try {
    return readBinding(binding);
  } catch (error) {
    throw new ApiError('Unavailable', `${binding.kind} ${keyOf(binding.metadata)} cannot be read: ${messageOf(error)}`);
  }
}

/** Each kind that a decision reads is proved fresh, or read directly. */
async function passBarrier(
  context: Context,
  key: string,
  evictions: readonly Eviction[],
  ledger: Ledger | undefined,
  readOnly: boolean,
): Promise<DirectReads> {
  const { store, view } = context;
  const ref = refOf(key);
  const kinds = kindsIn(ref.namespace);
  const reads: DirectReads = {};

  const readPlacementItself = async (): Promise<void> => {
    const request = store.get(kinds.placement, ref);
    const object = await (kinds.placement.optional ? unless(request, 'NotInstalled') : request);
    reads.placement = object && readPlacement(object);
    // Much that a round consults, such as what a drain must keep, looks the placement up in the view.
    if (object) view.of(kinds.placement).mirror.assume(object);
  };

  const readBindings = async (): Promise<void> => {
    const { barrier, mirror } = view.of(kinds.binding);
    // Writing to a reserved binding would fence its delete. A target is about to go, and the nonce with it.
    const reserved = new Set(ledger?.spec.reservations?.map(({ copy }) => copy.uid));
    const free = view.fleet.bindings.by('placement', key).filter(({ uid, leaving }) => !leaving && !reserved.has(uid));
    const targets = new Set(evictions.filter(({ spec }) => !spec.dryRun).map(({ spec }) => spec.clusterName));
    const hint = readOnly ? undefined : (free.find(({ slot }) => targets.has(slot)) ?? free[0]);
    const passed = (hint !== undefined || barrier.isFree) && (await barrier.pass(hint));
    // A binding that the view could not read may be one of this placement's, and a list of those shows if it is.
    if (passed && view.unreadableOf(kinds.binding) === undefined) return;
    const selector = { matchLabels: { [PLACEMENT_LABEL]: ref.name } };
    // A name too long for a label's value can have no bindings.
    const request: Stored<Binding>[] | Promise<Stored<Binding>[]> =
      ref.name.length > LABEL_VALUE.maxLength
        ? []
        : listAll(store, kinds.binding, { namespace: ref.namespace, selector });
    reads.bindings = (await request).map((object) => {
      mirror.assume(object);
      const [listed, cached] = [readListed(object), view.fleet.bindings.get(keyOf(object.metadata))];
      // The view's version also says for how long this process has seen the copy in its state.
      return cached?.version === listed.version ? cached : listed;
    });
  };

  const readTheirBudget = async (): Promise<void> => {
    if (view.of(KUBEFLEET_BUDGET).barrier.isFree) return view.fresh(KUBEFLEET_BUDGET, { readOnly: true });
    const object = await unless(store.get(KUBEFLEET_BUDGET, ref), 'NotInstalled');
    reads.kubeFleetBudget = object && readKubeFleetBudget(object);
  };

  const forDrain = evictions.some((eviction) => ownerOf(eviction, DRAIN));
  const passes = new Map<Kind, Promise<void>>();
  const passFor = (placement: PlacementFacts | undefined): Promise<void> => {
    for (const kind of placement ? otherKindsFor(placement, forDrain) : []) {
      // Update runs are not ours to write a nonce to.
      if (!passes.has(kind)) passes.set(kind, view.fresh(kind, { readOnly: readOnly || kind === kinds.updateRun }));
    }
    return allOf([...passes.values()]);
  };

  await allOf([
    // What the cached placement needs is begun at once, to save a round trip. The one that is read has the last word.
    passFor(view.fleet.placements.get(key)),
    readPlacementItself().then(() => passFor(reads.placement)),
    readBindings(),
    view.fresh(BUDGET, { readOnly }),
    // A drain may count on any member as a spare. Other evictions need only those that hold a copy, as checked below.
    view.fresh(MEMBER, { readOnly, matters: () => forDrain }),
    ref.namespace
      ? view.fresh(NAMESPACED_BUDGET, { readOnly, matters: ({ namespace }) => namespace === ref.namespace })
      : readTheirBudget(),
    ...(forDrain ? [view.fresh(DRAIN)] : []),
  ]);
  const holdsCopy = ({ name }: ObjectRef): boolean =>
    (reads.bindings ?? view.fleet.bindings.by('placement', key)).some(({ slot }) => slot === name);
  const problem = view.unreadableOf(MEMBER, holdsCopy);
  if (problem !== undefined) throw new ApiError('Unavailable', problem);
  return reads;
}

/** The kinds that only some placements' decisions read. */
function otherKindsFor({ key, policy, carries, external }: PlacementFacts, forDrain: boolean): Kind[] {
  const { namespace } = refOf(key);
  // A drain takes PickAll placements last, which depends on everything else on the cluster.
  const readsNeighbours = forDrain && policy === 'PickAll';
  const kinds: Kind[] = external ? [kindsIn(namespace).updateRun] : [];
  // A carrier must know what is inside its namespaces, and a namespaced placement where a replacement would find its own.
  if (namespace === undefined && (readsNeighbours || carries)) kinds.push(NAMESPACED_BINDING);
  if (namespace !== undefined && (readsNeighbours || policy === 'PickN')) kinds.push(BINDING);
  return kinds;
}
