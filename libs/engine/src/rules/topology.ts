// The steps and phrases that the zone and partition rules share.
import { countOf, listOf } from '#api/words';
import { titleOf } from '../budgets.js';
import { domainOf, spreadOf, topologyKeyOf, type Domain, type Spread } from '../topology-domains.js';
import type { RuleContext, Refusal } from './rule.js';

/** The spread of the copies and the target's domain in it, or a refusal if any label is missing. */
export function locateTarget(context: RuleContext, track: string): Refusal | (Spread & { own: Domain }) {
  const { snapshot, budget, availability, target } = context;
  const spread = spreadOf(availability, track);
  const own = spread.domains.get(domainOf(snapshot, target, track) ?? '/');
  if (own && spread.unlabelled.length === 0) return { ...spread, own };

  const slots = spread.unlabelled.length > 0 ? spread.unlabelled : [target.slot];
  const names = slots.map((slot) => (snapshot.labelsOf(slot) ? slot : `${slot} (no longer a member)`));
  const [key, { slot = 'cluster' }] = [topologyKeyOf(track), snapshot.subject];
  // What has left the fleet cannot be labelled.
  const remaining = slots.filter((each) => snapshot.labelsOf(each));
  const label = remaining.length === 1 ? `label that ${slot}` : `label those ${slot}s`;
  const evict = `evict what is still bound to a former member, with force if need be`;
  const { by, fix } = snapshot.groupingOf?.(key) ?? {
    by: `the label ${key}`,
    fix:
      remaining.length === slots.length
        ? label
        : remaining.length === 0
          ? evict
          : `label ${listOf(remaining)}, and ${evict}`,
  };
  const lack = names.length === 1 ? 'lacks' : 'lack';
  return {
    code: 'TopologyUnknown',
    message: `${titleOf(budget)} groups ${snapshot.name} by ${by}, which ${listOf(names)} ${lack}; ${fix}`,
  };
}

/** "2 of 3 copies down (a1 was evicted and a2 is leaving)" */
export function describeDown({ snapshot: { subject } }: RuleContext, { up, down }: Domain): string {
  const reasons = listOf([...down].map(([slot, why]) => `${slot} ${why}`));
  return `${down.size} of ${countOf(up.length + down.size, subject.one, subject.many)} down${reasons && ` (${reasons})`}`;
}

/** Copies that nothing will replace must come back themselves. For the others, the remedy is `ifReplaceable`. */
export function remedyFor({ snapshot }: RuleContext, domains: readonly Domain[], ifReplaceable: string): string {
  if (snapshot.subject.replaceable && snapshot.expected !== undefined) return ifReplaceable;
  return `bring back ${listOf(domains.flatMap(({ down }) => [...down.keys()]))}`;
}

/** Of the matching domains that recovered less than `settleSeconds` ago, the one whose pause ends last. */
export function lastToSettle(
  { snapshot, nowMs }: RuleContext,
  track: string,
  settleSeconds: number,
  matches: (domain: string) => boolean,
): { domain: string; untilMs: number } | undefined {
  if (settleSeconds === 0) return undefined;
  return (snapshot.ledger.recoveries ?? [])
    .filter((recovery) => recovery.track === track && matches(recovery.domain))
    .map(({ domain, at }) => ({ domain, untilMs: Date.parse(at) + settleSeconds * 1000 }))
    .filter(({ untilMs }) => untilMs > nowMs)
    .sort((a, b) => b.untilMs - a.untilMs)[0];
}
