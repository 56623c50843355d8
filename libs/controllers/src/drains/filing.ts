// Which evictions a drain files and cancels.
import { createHash } from 'node:crypto';
import { isFinished } from '#api/codes';
import { EVICTION, GROUP, typeOf } from '#api/kind';
import type { ClusterDrain } from '#api/kinds/drain';
import type { ClusterEviction } from '#api/kinds/eviction';
import { placementKeyOf, referenceTo, refOf, type Stored } from '#api/object';
import { compareText } from '#api/words';
import { decide } from '#engine/decide';
import { currentSnapshot } from '#fleet/assess';
import type { BindingFacts } from '#fleet/binding';
import { lacksSpare, type Resident } from '#fleet/drain/stance';
import type { Fleet } from '#fleet/fleet';
import { byAge } from '../evictions/turns.js';
import type { Eviction } from '../view/view.js';

export type Drain = Stored<ClusterDrain>;

const DEFAULT_MAX_EVICTIONS = 100;
/** The drain's own timeout ends the wait, and can be changed or paused meanwhile. */
const WAIT_SECONDS = 2 ** 31 - 1;
/** A waiting eviction keeps its place at least this long, so that closed gates cause no churn. */
const LEAST_TENURE_MS = 2000;

export interface Filing {
  readonly file: readonly ClusterEviction[];
  readonly cancel: readonly Eviction[];
}

/** The same binding always gets the same name, so two hubs, or a retry, file it once. */
function evictionFor(drain: Drain, { placement = '', slot, uid }: BindingFacts): ClusterEviction {
  const { name: placementName, namespace: placementNamespace } = refOf(placement);
  const { reason, requestedBy, force } = drain.spec;
  const digest = createHash('sha256').update(`${drain.metadata.uid} ${uid}`).digest('hex').slice(0, 10);
  const stem = `${drain.metadata.name}-${placementName}`.slice(0, 200).replace(/[.-]+$/, '');
  return {
    ...typeOf(EVICTION),
    metadata: {
      name: `${stem}-${digest}`,
      labels: { [`${GROUP}/drain-uid`]: drain.metadata.uid.slice(0, 63) },
      ownerReferences: [referenceTo(drain)],
    },
    spec: {
      placementName,
      placementNamespace,
      clusterName: slot,
      reason,
      requestedBy,
      force,
      waitSeconds: WAIT_SECONDS,
    },
  };
}

function prospectOf(
  fleet: Fleet,
  { placement = '', slot }: BindingFacts,
  force: boolean | undefined,
  nowMs: number,
): 'goes' | 'waits' | 'ends' {
  const snapshot = currentSnapshot(fleet, placement, nowMs);
  const { phase, target } = decide(snapshot, { slot, force, waitUntilMs: Infinity }, nowMs);
  if (phase === 'Blocked' || phase === 'Invalid') return 'ends';
  return phase === 'Waiting' || (!force && target && lacksSpare(fleet, snapshot, target, nowMs)) ? 'waits' : 'goes';
}

export function planFiling(
  fleet: Fleet,
  drain: Drain,
  evictable: readonly Resident[],
  own: readonly Eviction[],
  nowMs: number,
): Filing {
  const { force = false, maxConcurrentEvictions = DEFAULT_MAX_EVICTIONS } = drain.spec;
  const spotOf = ({ spec }: ClusterEviction): string => `${spec.clusterName} ${placementKeyOf(spec)}`;
  const unfiled = new Map(
    evictable.flatMap(({ binding }) => (binding.placement ? [[`${binding.slot} ${binding.placement}`, binding]] : [])),
  );

  const [cancel, open] = [[] as Eviction[], [] as Eviction[]];
  const finished = new Map<string, Eviction>();
  for (const eviction of own) {
    if (isFinished(eviction)) {
      finished.set(eviction.metadata.name, eviction);
      continue;
    }
    const wanted = unfiled.has(spotOf(eviction)) && (eviction.spec.force ?? false) === force;
    (wanted || eviction.status?.phase === 'Evicting' ? open : cancel).push(eviction);
    unfiled.delete(spotOf(eviction));
  }

  // Evictions that are refused must not fill every place while others could go.
  const yielding = open
    .filter(
      ({ status }) => status?.phase === 'Waiting' && nowMs - Date.parse(status.decidedAt ?? '') >= LEAST_TENURE_MS,
    )
    .sort(byAge);
  const room = Math.max(0, maxConcurrentEvictions - open.length - cancel.length);
  const [going, waiting] = [[] as ClusterEviction[], [] as ClusterEviction[]];
  for (const [, binding] of [...unfiled].sort(([a], [b]) => compareText(a, b))) {
    if (going.length >= room + yielding.length) break;
    const eviction = evictionFor(drain, binding);
    const earlier = finished.get(eviction.metadata.name);
    if (earlier?.status?.phase === 'Evicted') continue;
    const prospect = prospectOf(fleet, binding, force, nowMs);
    // One that ended Blocked or Invalid is tried again only once that would end differently.
    if (!earlier) (prospect === 'waits' ? waiting : going).push(eviction);
    else if (prospect !== 'ends') cancel.push(earlier);
  }
  if (going.length > room) cancel.push(...yielding.slice(0, going.length - room));
  return { file: [...going, ...waiting].slice(0, room), cancel };
}
