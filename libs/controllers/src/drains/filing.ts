// Which evictions a drain files and cancels.
import { createHash } from 'node:crypto';
import { isFinished } from '#api/codes';
import { EVICTION, GROUP, typeOf } from '#api/kind';
import type { ClusterEviction } from '#api/kinds/eviction';
import { byAge, placementKeyOf, referenceTo, refOf } from '#api/object';
import { MAX_INT } from '#api/schema/formats';
import { compareText } from '#api/words';
import { currentSnapshot } from '#fleet/assess';
import type { BindingFacts } from '#fleet/binding';
import { prospectOf } from '#fleet/drain/last-copy';
import type { Resident } from '#fleet/drain/stance';
import type { Fleet } from '#fleet/fleet';
import type { Drain, Eviction } from '../view/view.js';

const DEFAULT_MAX_EVICTIONS = 100;
/** The drain's own timeout ends the wait, and can be changed or paused meanwhile. */
const WAIT_SECONDS = MAX_INT;
/** A waiting eviction keeps its place at least this long against one that could go. */
const TENURE_MS = 2000;
/** And this long against one whose health gate may be closed too, or the two would displace each other for ever. */
const TENURE_AGAINST_GATED_MS = 60_000;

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
  const refused = open.filter(({ status }) => status?.phase === 'Waiting').sort(byAge);
  const waitedFor = (ms: number): number =>
    refused.filter(({ metadata }) => nowMs - Date.parse(metadata.creationTimestamp) >= ms).length;
  const room = Math.max(0, maxConcurrentEvictions - open.length - cancel.length);
  const places = room + waitedFor(TENURE_MS);
  const [going, gated, waiting] = [[] as ClusterEviction[], [] as ClusterEviction[], [] as ClusterEviction[]];
  for (const [, binding] of [...unfiled].sort(([a], [b]) => compareText(a, b))) {
    if (going.length >= places) break;
    const eviction = evictionFor(drain, binding);
    const earlier = finished.get(eviction.metadata.name);
    if (earlier?.status?.phase === 'Evicted') continue;
    const { phase, ask } = prospectOf(
      fleet,
      currentSnapshot(fleet, binding.placement ?? '', nowMs),
      { slot: binding.slot, force },
      nowMs,
    );
    // One that ended Blocked or Invalid is tried again only once that would end differently.
    if (!earlier) (phase === 'Waiting' ? waiting : ask ? gated : going).push(eviction);
    else if (phase !== 'Blocked' && phase !== 'Invalid') cancel.push(earlier);
  }
  // The gated take turns at the front.
  gated.push(...gated.splice(0, Math.floor(nowMs / TENURE_AGAINST_GATED_MS) % Math.max(1, gated.length)));
  const displaced = Math.max(
    going.length - room,
    Math.min(going.length + gated.length - room, waitedFor(TENURE_AGAINST_GATED_MS)),
    0,
  );
  return { file: [...going, ...gated, ...waiting].slice(0, room), cancel: [...cancel, ...refused.slice(0, displaced)] };
}
