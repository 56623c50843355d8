import { countOf, listOf } from '#api/words';
import { isAvailable } from '../availability.js';
import { titleOf } from '../budgets.js';
import { scaled } from '../int-or-percent.js';
import { trackOf } from '../topology-domains.js';
import { refuseZero } from './count.js';
import { formatTime, type Refusal, type Rule } from './rule.js';
import { describeDown, locateTarget, lastToSettle, remedyFor } from './topology.js';

/** Only one zone is disrupted at a time, and never the last zone that serves. */
export const zonesRule: Rule = {
  appliesTo: ({ rules }) => rules.zones !== undefined,
  limitsCopies: true,
  waivable: true,
  variesByCopy: true,
  needsExpected: () => true,
  track: ({ rules }) => rules.zones && trackOf('zones', rules.zones.topologyKey),
  nextChangeMs: () => Infinity,
  validate: (budget) => refuseZero(budget, 'zones.maxUnavailable', budget.rules.zones?.maxUnavailable),
  check(context) {
    const { snapshot, budget, availability, target } = context;
    if (!budget.rules.zones) return undefined;
    const { topologyKey, maxUnavailable = '100%', settleSeconds = 0 } = budget.rules.zones;
    const track = trackOf('zones', topologyKey);
    const located = locateTarget(context, track);
    if ('code' in located) return located;

    const { own, domains, shortfall } = located;
    const { name, subject } = snapshot;
    const title = titleOf(budget);
    const refuse = (message: string, untilMs?: number): Refusal => ({ code: 'ZoneDisrupted', message, untilMs });
    const others = [...domains.values()].filter((zone) => zone !== own);

    const disrupted = others.filter(({ down }) => down.size > 0);
    if (disrupted.length > 0) {
      const zones = listOf(disrupted.map((zone) => `${describeDown(context, zone)} in zone ${zone.name}`));
      const remedy = remedyFor(context, disrupted, `those ${subject.many} must come back or be replaced`);
      return refuse(
        `${name} has ${zones}, and ${title} disrupts one zone at a time; before zone ${own.name} starts, ${remedy}`,
      );
    }
    if (shortfall > 0) {
      const missing = `${name} is missing ${shortfall} of its ${snapshot.expected ?? 0} ${subject.many}`;
      return refuse(
        `${missing}, which ${title} counts as another disrupted zone; they must be placed and become available`,
      );
    }
    if (!isAvailable(availability, target)) return undefined;

    if (others.length === 0) {
      const only = `${name} serves only from zone ${own.name} (${countOf(own.up.length, subject.one, subject.many)})`;
      return refuse(`${only}, and ${title} needs another zone to serve; add a ${subject.one} in another zone`);
    }
    const limit = scaled(maxUnavailable, own.up.length + own.down.size);
    if (!(own.down.size < limit)) {
      const remedy =
        limit > 0 ? remedyFor(context, [own], 'one must come back or be replaced') : 'raise zones.maxUnavailable';
      return refuse(
        `${name} has ${describeDown(context, own)} in zone ${own.name}, and ${title} allows ${limit}; ${remedy}`,
      );
    }
    const recent = lastToSettle(context, track, settleSeconds, (zone) => zone !== own.name);
    if (!recent) return undefined;
    const pause = `zone ${recent.domain} of ${name} has just recovered, and ${title} lets it settle for ${settleSeconds}s`;
    return refuse(`${pause}; zone ${own.name} may start at ${formatTime(recent.untilMs)}`, recent.untilMs);
  },
};
