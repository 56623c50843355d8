// Promises 1, 2 and 4: what was removed was allowed, on facts no older than the round that granted it.
import type { History } from '../history.js';
import { amount, objection, requiredOf } from './arithmetic.js';
import type { Report } from './check.js';
import { isCordoned, matches, statesOf, versionsOf, type Span } from './facts.js';
import { backgroundOf, type Grant } from './grants.js';
import { healthOf, scenesOf } from './scene.js';

export function checkDelete(history: History, grant: Grant, earlier: readonly Grant[], report: Report): void {
  const { key, reservation, request, span, effect } = grant;
  const background = backgroundOf(history, earlier, grant);
  const objectionIn = (within: Span) => {
    let first: string | undefined;
    for (const scene of scenesOf(history, key!, within, [Date.parse(reservation.at)])) {
      const why = objection(scene, reservation.copy.uid, request.object.spec.force === true, background);
      if (!why) return undefined;
      first ??= why;
    }
    return first;
  };

  const why = objectionIn(span);
  if (!why) return;
  // With no other delete to blame, the hub must have missed a change that was there before the eviction.
  const onceTrue =
    background.doomed.size === 0 &&
    objectionIn({ ...span, from: request.version }) &&
    !objectionIn({ ...span, from: 0 });
  const deed = `v${effect!.version} deleted ${effect!.key} for ${request.key}, granted at v${grant.write.version}`;
  report(/gate|label/.test(why) ? 4 : onceTrue ? 2 : 1, `${deed}, but from v${span.from} to v${span.to} ${why}`);
}

/** Why the member budgets keep the cluster in service. `going` are out already, whatever their objects say. */
export function cordonObjection(
  hosts: { members: any[]; nowMs: number; embedded: boolean },
  budgets: any[],
  slot: string,
  going: readonly string[],
): string | undefined {
  const serves = (member: any) =>
    !isCordoned(member) && !going.includes(member.metadata.name) && healthOf(hosts, member.metadata.name) === 'well';
  for (const { metadata, spec } of budgets) {
    const part = hosts.members.filter((member) => matches(spec.clusterSelector, member));
    const target = part.find((member) => member.metadata.name === slot);
    if (!target || !serves(target)) continue;
    const [left, required] = [part.filter(serves).length - 1, requiredOf(spec, part.length)!];
    if (left < required) return `member budget ${metadata.name} requires ${required}, and ${left} would be left`;
    if (!spec.zones) continue;

    const zoneOf = (member: any) => member.metadata.labels?.[spec.zones.topologyKey];
    const own = part.filter((member) => zoneOf(member) === zoneOf(target));
    const others = part.filter((member) => !own.includes(member));
    const full =
      own.filter((member) => !serves(member)).length >= amount(spec.zones.maxUnavailable ?? '100%', own.length);
    if (
      !part.filter(serves).every(zoneOf) ||
      others.length === 0 ||
      !others.every((member) => serves(member) || !zoneOf(member)) ||
      full
    )
      return `member budget ${metadata.name} takes one zone at a time`;
  }
  return undefined;
}

export function checkCordon(history: History, grant: Grant, earlier: readonly Grant[], report: Report): void {
  const { reservation, request, span, effect } = grant;
  if (versionsOf(history, request.kind, reservation.holder.uid).some(({ object }) => object.spec.force)) return;
  const objections = statesOf(history, 'MemberCluster', span).flatMap((members) => {
    const hosts = { members, nowMs: Date.parse(reservation.at), embedded: history.embedded };
    const going = members
      .filter(({ metadata: { uid, resourceVersion } }) =>
        earlier.some(
          (other) => other.reservation.copy.uid === uid && (other.effect?.version ?? 0) > Number(resourceVersion),
        ),
      )
      .map(({ metadata }) => metadata.name);
    return statesOf(history, 'MemberDisruptionBudget', span).map((budgets) =>
      cordonObjection(hosts, budgets, reservation.slot, going),
    );
  });
  if (objections.includes(undefined)) return;
  report(1, `v${effect!.version} cordoned ${effect!.key}, but from v${span.from} to v${span.to} ${objections[0]}`);
}
