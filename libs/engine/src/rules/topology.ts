// What the zone and partition rules share.
import { countOf, listOf } from '#api/words';
import { titleOf } from '../budgets.js';
import { domainOf, spreadOf, topologyKeyOf, type Domain, type Spread } from '../spread.js';
import type { Question, Refusal } from './rule.js';

/** The spread of the copies and the target's domain in it, or a refusal if any label is missing. */
export function locate(question: Question, track: string): Refusal | (Spread & { own: Domain }) {
  const { snapshot, budget, census, target } = question;
  const spread = spreadOf(census, track);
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
export function downIn({ snapshot: { subject } }: Question, { up, down }: Domain): string {
  const reasons = listOf([...down].map(([slot, why]) => `${slot} ${why}`));
  return `${down.size} of ${countOf(up.length + down.size, subject.one, subject.many)} down${reasons && ` (${reasons})`}`;
}

export function wayBack({ snapshot }: Question, domains: readonly Domain[], otherwise: string): string {
  if (snapshot.subject.replaceable && snapshot.expected !== undefined) return otherwise;
  return `bring back ${listOf(domains.flatMap(({ down }) => [...down.keys()]))}`;
}

/** The recovery on the track that is last to settle, among the domains that matter. */
export function settling(
  { snapshot, nowMs }: Question,
  track: string,
  settleSeconds: number,
  matters: (domain: string) => boolean,
): { domain: string; untilMs: number } | undefined {
  if (settleSeconds === 0) return undefined;
  return (snapshot.ledger.recoveries ?? [])
    .filter((recovery) => recovery.track === track && matters(recovery.domain))
    .map(({ domain, at }) => ({ domain, untilMs: Date.parse(at) + settleSeconds * 1000 }))
    .filter(({ untilMs }) => untilMs > nowMs)
    .sort((a, b) => b.untilMs - a.untilMs)[0];
}
