// The rules, written again as plainly as possible.
import { conditionOf, isLeaving, KUBEFLEET_BUDGET, slotOf } from './facts.js';
import { expectedOf, healthOf, isEnforced, memberOf, type Scene } from './scene.js';

/** What a scene does not show. */
export interface Background {
  /** The UIDs of bindings that count as gone, because an earlier grant removes them. */
  readonly doomed: ReadonlySet<string>;
  /** The clusters in the domain that may be on record as evicted from. */
  readonly mayBeOwed: (topologyKey: string, domain: string) => string[];
  /** The clusters that were evicted from under this budget, and that nothing can have made up for. */
  readonly surelyOwed: (budget: any, topologyKey: string) => string[];
  /** Why the budget's gate cannot count as open. */
  readonly gateFault: (budget: any) => string | undefined;
}

export function amount(value: number | string, total: number): number {
  return typeof value === 'number' ? value : Math.ceil((parseInt(value) * total) / 100);
}

/** Undefined where the count rule has the wrong form. */
export function requiredOf({ minAvailable, maxUnavailable }: any, expected: number | undefined): number | undefined {
  if (typeof minAvailable === 'number') return minAvailable;
  if (minAvailable === undefined && maxUnavailable === undefined) return 0;
  if (expected === undefined) return undefined;
  return minAvailable ? amount(minAvailable, expected) : Math.max(0, expected - amount(maxUnavailable, expected));
}

const isWanted = (binding: any) => binding.spec.state !== 'Unscheduled';

/** The clusters that serve, and those that have a binding which should and does not. */
export function rollCall(scene: Scene, budget: any, target: any, doomed: ReadonlySet<string>) {
  const { bindings, placement, nowMs } = scene;
  const { minReadySeconds } = budget.spec;
  const scalingDown = isWanted(target) && bindings.filter(isWanted).length >= (expectedOf(placement) ?? Infinity);
  const [up, down] = [new Set<string>(), new Set<string>()];
  for (const binding of bindings.filter((each) => !isLeaving(each))) {
    const available = conditionOf(binding, 'Available');
    const serves = available?.status === 'True' && healthOf(scene, slotOf(binding)) === 'well';
    if (!serves || doomed.has(binding.metadata.uid)) down.add(slotOf(binding));
    else if (scalingDown && !isWanted(binding)) continue;
    else if (minReadySeconds && Date.parse(available.lastTransitionTime) + minReadySeconds * 1000 > nowMs)
      down.add(slotOf(binding));
    else up.add(slotOf(binding));
  }
  return { up: [...up], down: [...down].filter((slot) => !up.has(slot)) };
}

const saysFailed = (binding: any) => conditionOf(binding, 'Applied')?.reason === 'ApplyFailed';
const saysUnready = (binding: any) => conditionOf(binding, 'Available')?.status === 'False';

export function limitsApply(scene: Scene, budget: any, target: any, up: string[]): boolean {
  const { unhealthyEvictionPolicy: policy = 'AllowFailed' } = budget.spec;
  if (up.includes(slotOf(target)) || policy === 'IfHealthyBudget') return true;
  const overdue =
    saysUnready(target) && Date.parse(conditionOf(target, 'Available').lastTransitionTime) + 600_000 <= scene.nowMs;
  const failed = saysFailed(target) || overdue || (healthOf(scene, slotOf(target)) === 'dead' && up.length > 0);
  return policy === 'AllowFailed' && !failed;
}

export function countRefuses(scene: Scene, budget: any, target: any, doomed: ReadonlySet<string>): string | undefined {
  const { up } = rollCall(scene, budget, target, doomed);
  const expected = expectedOf(scene.placement);
  const required = requiredOf(budget.spec, expected);
  if (limitsApply(scene, budget, target, up)) {
    if (required === undefined) return 'is misconfigured';
    const left = up.filter((slot) => slot !== slotOf(target)).length;
    if (left < required) return `requires ${required}, and ${left} would be left`;
    if (left < up.length && budget.spec.maxUnavailable === 0) return 'lets none go';
  }
  if (budget.kind !== KUBEFLEET_BUDGET || saysFailed(target) || saysUnready(target)) return undefined;

  if (required === undefined) return 'is misconfigured';
  const present = scene.bindings.filter((binding) => isLeaving(binding) || !doomed.has(binding.metadata.uid));
  const available = present.filter((binding) => conditionOf(binding, 'Available')?.status === 'True').length;
  const { maxUnavailable } = budget.spec;
  const allowed =
    maxUnavailable === undefined
      ? available - required
      : amount(maxUnavailable, expected!) - (present.length - available);
  return allowed > 0 ? undefined : `allows none by KubeFleet's count, with ${available} of ${present.length} available`;
}

function spreadRefuses(scene: Scene, budget: any, rule: 'zones' | 'partitions', target: any, background: Background) {
  const { up, down } = rollCall(scene, budget, target, background.doomed);
  if (!budget.spec[rule] || !limitsApply(scene, budget, target, up)) return undefined;
  const { topologyKey, maxUnavailable = rule === 'zones' ? '100%' : 1 } = budget.spec[rule];
  const expected = expectedOf(scene.placement);
  const domainOf = (slot: string) => memberOf(scene, slot)?.metadata.labels?.[topologyKey];
  const own = domainOf(slotOf(target));
  // A cluster that is on record is known by the label that it had then.
  const recorded = background.mayBeOwed(topologyKey, '*');
  const unlabelled = [slotOf(target), ...up, ...down.filter((slot) => !recorded.includes(slot))].find(
    (slot) => !domainOf(slot),
  );
  if (unlabelled) return `needs a label that ${unlabelled} lacks`;

  const owed = rule === 'zones' && expected !== undefined ? [] : background.surelyOwed(budget, topologyKey);
  const out = [...new Set([...down, ...owed])].filter((slot) => !up.includes(slot) && domainOf(slot));
  const ownUp = up.filter((slot) => domainOf(slot) === own).length;
  let ownOut = out.filter((slot) => domainOf(slot) === own).length;
  const mayBeOut = (domain: string) => {
    const present = scene.bindings.map(slotOf).filter((slot) => domain === '*' || domainOf(slot) === domain);
    return new Set([...present, ...background.mayBeOwed(topologyKey, domain)].filter((slot) => !up.includes(slot)))
      .size;
  };
  const missing = (expected ?? 0) - up.length;
  const serves = up.includes(slotOf(target));

  if (rule === 'zones') {
    if (out.length > ownOut) return `takes one zone at a time, and ${out.join(', ')} are down`;
    if (missing > mayBeOut(own)) return `takes one zone at a time, and ${missing} are missing, not all from ${own}`;
    if (!serves) return undefined;
    if (ownUp === up.length) return 'needs another zone to serve';
    ownOut = Math.max(ownOut, missing);
  } else {
    const unaccounted = Math.max(0, missing - mayBeOut('*'));
    if (!serves) return ownOut + unaccounted > 1 ? `has another copy of ${own} down` : undefined;
    if (ownUp === 1) return `keeps the last copy of ${own}`;
    ownOut += unaccounted;
  }
  return ownOut < amount(maxUnavailable, ownUp + ownOut) ? undefined : `has ${ownOut} down in ${own} already`;
}

/** Why the binding may not be evicted in this scene. Undefined if it may. */
export function objection(scene: Scene, uid: string, force: boolean, background: Background): string | undefined {
  const { placement, bindings, budgets } = scene;
  const target = bindings.find(({ metadata }) => metadata.uid === uid);
  if (!placement || isLeaving(placement)) return 'the placement was gone or going';
  if (!target || isLeaving(target)) return 'the binding was gone or going';
  if (bindings.filter((binding) => slotOf(binding) === slotOf(target)).length > 1) return 'the binding was ambiguous';
  if (force) return undefined;
  if (target.spec.state === 'Scheduled') return 'nothing was placed yet';

  for (const budget of budgets.filter(isEnforced)) {
    const moving = bindings.some((binding) => isLeaving(binding) && healthOf(scene, slotOf(binding)) !== 'dead');
    const why =
      countRefuses(scene, budget, target, background.doomed) ??
      spreadRefuses(scene, budget, 'zones', target, background) ??
      spreadRefuses(scene, budget, 'partitions', target, background) ??
      (budget.spec.healthGate && (moving ? 'has a gate, and a copy was leaving' : background.gateFault(budget)));
    if (why) return `budget ${budget.metadata.name} ${why}`;
  }
  return undefined;
}
