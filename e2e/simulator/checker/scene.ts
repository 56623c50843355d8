import { keyOf, type History } from '../history.js';
import {
  conditionOf,
  heartbeatMsOf,
  isLeaving,
  kindsOf,
  KUBEFLEET_BUDGET,
  matches,
  ownerOf,
  statesOf,
  type Span,
} from './facts.js';

const GRACE_MS = 300_000;

/** One reading of a placement: each kind as it truly was at some moment, and a time on the hub's clock. */
export interface Scene {
  readonly placement?: any;
  readonly bindings: any[];
  readonly members: any[];
  /** Those that take part. */
  readonly budgets: any[];
  readonly nowMs: number;
  readonly embedded: boolean;
}

export function* scenesOf(history: History, key: string, span: Span, timesMs: number[]): Generator<Scene> {
  const kinds = kindsOf(key);
  const { embedded } = history;
  const bindingStates = statesOf(history, kinds.binding, span, (binding) => ownerOf(binding) === key);
  const memberStates = statesOf(history, 'MemberCluster', span);
  const [ourStates, otherStates] = [statesOf(history, 'DisruptionBudget', span), statesOf(history, kinds.budget, span)];
  for (const [placement] of statesOf(history, kinds.placement, span, ({ metadata }) => keyOf(metadata) === key))
    for (const ours of ourStates)
      for (const others of otherStates) {
        const budgets = placement ? takingPart([...ours, ...others], placement) : [];
        for (const bindings of bindingStates)
          for (const members of memberStates)
            for (const nowMs of timesMs) yield { placement, bindings, members, budgets, nowMs, embedded };
      }
}

function takingPart(budgets: any[], placement: any): any[] {
  const { name, namespace } = placement.metadata;
  const selecting = budgets.filter(({ kind, metadata, spec }) => {
    if (kind === KUBEFLEET_BUDGET) return metadata.name === name;
    if (metadata.namespace && metadata.namespace !== namespace) return false;
    if (spec.placementSelector) return matches(spec.placementSelector, placement);
    return spec.placementName === name && (metadata.namespace ?? spec.placementNamespace) === namespace;
  });
  const guards = ({ spec }: any) =>
    !spec.fallback && (spec.minAvailable ?? spec.maxUnavailable ?? spec.zones ?? spec.partitions) !== undefined;
  const fallsBack = (expectedOf(placement) ?? 0) > 1 && !selecting.filter(isEnforced).some(guards);
  return selecting.filter(({ spec }) => fallsBack || !spec.fallback);
}

export const isEnforced = ({ spec }: any) => spec.enforcement !== 'Warn';

export function expectedOf({ spec: { policy } }: any): number | undefined {
  return policy?.numberOfClusters ?? policy?.clusterNames?.length;
}

type Hosts = Pick<Scene, 'members' | 'nowMs' | 'embedded'>;

export const memberOf = ({ members }: Hosts, slot: string): any =>
  members.find(({ metadata }) => metadata.name === slot);

export function healthOf(scene: Hosts, slot: string): 'well' | 'ill' | 'dead' {
  const member = memberOf(scene, slot);
  if (!member) return 'dead';
  if (isLeaving(member)) return 'ill';
  const nowMs = scene.embedded ? Math.max(...scene.members.map(heartbeatMsOf)) : scene.nowMs;
  if (nowMs - heartbeatMsOf(member) > GRACE_MS) return 'dead';
  // The simulated world dates every bad condition years back.
  return member.status.agentStatus[0].conditions.every(({ status }: any) => status === 'True') ? 'well' : 'ill';
}

/** The times in a range of a hub's clock at which a scene may read differently. */
export function timesBetween(history: History, key: string, lowMs: number, highMs: number): number[] {
  const silences = history.writesOf('MemberCluster').map(({ object }) => heartbeatMsOf(object) + GRACE_MS + 1);
  const delays = ['DisruptionBudget', 'NamespacedDisruptionBudget'].flatMap((kind) =>
    history.writesOf(kind).flatMap(({ object, by }) => (by ? [] : (object.spec.minReadySeconds ?? []))),
  );
  const maturings = delays.flatMap((seconds) =>
    history
      .writesOf(kindsOf(key).binding)
      .map(({ object }) => Date.parse(conditionOf(object, 'Available')?.lastTransitionTime) + seconds * 1000),
  );
  return [...new Set([lowMs, ...[...silences, ...maturings].filter((ms) => ms > lowMs && ms <= highMs)])];
}
