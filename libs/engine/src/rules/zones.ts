import { countOf, listOf } from '#api/words';
import { titleOf } from '../budgets.js';
import { isUp } from '../census.js';
import { scaled } from '../count.js';
import { trackOf } from '../spread.js';
import { timeOf, type Refusal, type Rule } from './rule.js';
import { downIn, locate, settling, wayBack } from './topology.js';

/** One zone at a time, and never the last that serves. */
export const keepsZones: Rule = (question) => {
  const { snapshot, budget, census, target } = question;
  if (!budget.rules.zones) return undefined;
  const { topologyKey, maxUnavailable = '100%', settleSeconds = 0 } = budget.rules.zones;
  const track = trackOf('zones', topologyKey);
  const located = locate(question, track);
  if ('code' in located) return located;

  const { own, domains, shortfall } = located;
  const { name, subject } = snapshot;
  const title = titleOf(budget);
  const refuse = (message: string, untilMs?: number): Refusal => ({ code: 'ZoneDisrupted', message, untilMs });
  const others = [...domains.values()].filter((zone) => zone !== own);

  const disrupted = others.filter(({ down }) => down.size > 0);
  if (disrupted.length > 0) {
    const zones = listOf(disrupted.map((zone) => `${downIn(question, zone)} in zone ${zone.name}`));
    const wayOut = wayBack(question, disrupted, `those ${subject.many} must come back or be replaced`);
    return refuse(
      `${name} has ${zones}, and ${title} disrupts one zone at a time; before zone ${own.name} starts, ${wayOut}`,
    );
  }
  if (shortfall > 0) {
    const missing = `${name} is missing ${shortfall} of its ${snapshot.expected ?? 0} ${subject.many}`;
    return refuse(
      `${missing}, which ${title} counts as another disrupted zone; they must be placed and become available`,
    );
  }
  if (!isUp(census, target)) return undefined;

  if (others.length === 0) {
    const only = `${name} serves only from zone ${own.name} (${countOf(own.up.length, subject.one, subject.many)})`;
    return refuse(`${only}, and ${title} needs another zone to serve; add a ${subject.one} in another zone`);
  }
  const limit = scaled(maxUnavailable, own.up.length + own.down.size);
  if (!(own.down.size < limit)) {
    const wayOut =
      limit > 0 ? wayBack(question, [own], 'one must come back or be replaced') : 'raise zones.maxUnavailable';
    return refuse(`${name} has ${downIn(question, own)} in zone ${own.name}, and ${title} allows ${limit}; ${wayOut}`);
  }
  const recent = settling(question, track, settleSeconds, (zone) => zone !== own.name);
  if (!recent) return undefined;
  const pause = `zone ${recent.domain} of ${name} has just recovered, and ${title} lets it settle for ${settleSeconds}s`;
  return refuse(`${pause}; zone ${own.name} may start at ${timeOf(recent.untilMs)}`, recent.untilMs);
};
