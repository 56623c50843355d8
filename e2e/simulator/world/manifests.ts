// The objects that a seed starts with or adds. Each is small, so that requests collide.
import { CORDON } from '#fleet/taints';
import * as build from '../../support/objects.js';
import type { Dice } from '../dice.js';

const CONDITIONS = {
  available: build.available,
  untracked: build.untracked,
  unready: build.unready,
  unapplied: build.unapplied,
  starting: (lastTransitionTime: string) => [
    build.condition('Applied', 'False', { reason: 'ApplyInProgress', lastTransitionTime }),
  ],
  onlyDiff: () => build.ONLY_DIFF,
};

export type CopyState = keyof typeof CONDITIONS;

export function bindingConditions(state: CopyState, observedGeneration: number, sinceMs: number): any[] {
  const since = new Date(sinceMs).toISOString().replace(/\.\d+/, '');
  return CONDITIONS[state](since).map((condition) => ({ ...condition, observedGeneration }));
}

export const TOLERATIONS = [{ key: CORDON.key, operator: 'Exists' }];

/** Only the fields that unmoor reads, since copying objects is most of a run's work. */
export function bindingOf(key: string, cluster: string, options: any): any {
  const { spec, ...rest } = build.binding(key, cluster, options);
  return { ...rest, spec: { state: spec.state, targetCluster: cluster } };
}

export function policyOf(dice: Dice, clusters: string[], isSingle: boolean): any {
  const size = isSingle ? 1 : dice.between(2, clusters.length);
  const picked = build.pickN(size);
  return dice.pick(picked, picked, picked, build.pickAll(), undefined, build.pickFixed(...dice.some(clusters, size)));
}

function countOf(dice: Dice, policy: any): object {
  const whole = { minAvailable: dice.between(1, 3) };
  // Any other form is a misconfiguration there.
  if ((policy?.placementType ?? 'PickAll') === 'PickAll' && dice.chance(0.9)) return whole;
  return dice.pick<object>(
    whole,
    { maxUnavailable: 1 },
    { maxUnavailable: 1 },
    { maxUnavailable: dice.pick(0, 2, 2) },
    { maxUnavailable: dice.pick('25%', '34%', '50%') },
    { minAvailable: dice.pick('34%', '50%', '67%') },
  );
}

function zonesOf(dice: Dice): object {
  return { topologyKey: build.ZONE, maxUnavailable: dice.pick<unknown>(undefined, undefined, 1, '50%') };
}

/** `key` and `policy` are the placement's. */
export function budgetOf(dice: Dice, name: string, key: string, policy: any): any {
  const [placementName, namespace] = key.split('/').reverse() as [string, string?];
  const count = countOf(dice, policy);
  if (!namespace && dice.chance(0.15)) return build.kubeFleetBudget(placementName, count);

  const [zones, partitions] = [zonesOf(dice), { topologyKey: build.SHARD, maxUnavailable: dice.pick(1, 1, 2) }];
  const healthGate = { http: { url: `http://gate.invalid/${name}` }, settleSeconds: dice.pick(0, 2) };
  const rules = dice.pick<object>(
    count,
    count,
    count,
    count,
    { ...count, minReadySeconds: 3 },
    { ...count, fallback: true },
    { zones },
    { zones, ...count },
    { partitions },
    { zones, partitions },
    { healthGate },
    { healthGate, ...count },
  );
  const owned = namespace !== undefined && dice.chance(0.6);
  const bySelector = !('healthGate' in rules) && dice.chance(0.3);
  return build.budget(owned ? `${namespace}/${name}` : name, {
    ...(bySelector
      ? { placementSelector: dice.pick<object>({}, { matchLabels: { tier: 'gold' } }) }
      : { placementName, placementNamespace: owned ? undefined : namespace }),
    ...rules,
    unhealthyEvictionPolicy: dice.pick(undefined, undefined, undefined, 'IfHealthyBudget', 'AlwaysAllow'),
    enforcement: dice.chance(0.06) ? 'Warn' : undefined,
  });
}

export function memberBudgetOf(dice: Dice, name: string): any {
  const rules = dice.pick<object>(
    { maxUnavailable: 1 },
    { maxUnavailable: 1 },
    { maxUnavailable: '34%' },
    { minAvailable: 2 },
    { zones: zonesOf(dice) },
  );
  const clusterSelector = dice.chance(0.2) ? { matchLabels: { [build.SHARD]: 's0' } } : {};
  return build.memberBudget(name, { clusterSelector, ...rules });
}

export function evictionOf(dice: Dice, name: string, key: string, cluster: string): any {
  return build.eviction(key, cluster, {
    name,
    waitSeconds: dice.pick(undefined, undefined, 4, 20, 3600),
    ...(dice.chance(0.1) && { dryRun: true }),
    ...(dice.chance(0.06) && { force: true, reason: 'simulated' }),
  });
}

export function drainOf(dice: Dice, name: string, clusters: string[]): any {
  return build.drain(name, {
    clusterNames: dice.some(clusters, dice.pick(1, 1, 2)),
    maxConcurrentClusters: dice.between(1, 2),
    timeoutSeconds: dice.pick(5, 30),
    keep: dice.pick<object | undefined>(
      undefined,
      undefined,
      { pinned: true },
      { pickAll: true },
      { placementSelector: { matchLabels: { tier: 'tin' } }, pinned: dice.chance(0.5) },
    ),
    ...(dice.chance(0.2) && { cordonOnly: true }),
    ...(dice.chance(0.05) && { force: true, reason: 'simulated' }),
  });
}
