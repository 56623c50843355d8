import { titleOf } from '../budgets.js';
import { isUp } from '../census.js';
import { scaled } from '../count.js';
import { trackOf } from '../spread.js';
import { timeOf, type Refusal, type Rule } from './rule.js';
import { downIn, locate, settling, wayBack } from './topology.js';

/** Few copies of one shard at a time, and never its last. */
export const keepsPartitions: Rule = (question) => {
  const { snapshot, budget, census, target } = question;
  if (!budget.rules.partitions) return undefined;
  const { topologyKey, maxUnavailable = 1, settleSeconds = 0 } = budget.rules.partitions;
  const track = trackOf('partitions', topologyKey);
  const located = locate(question, track);
  if ('code' in located) return located;

  const { own, shortfall } = located;
  const { one } = snapshot.subject;
  const [partition, title] = [`partition ${own.name} of ${snapshot.name}`, titleOf(budget)];
  const refuse = (message: string, untilMs?: number): Refusal => ({ code: 'PartitionDisrupted', message, untilMs });
  const missing = shortfall > 0 ? `, with ${shortfall} more missing that may be its own` : '';
  const standing = `${partition} has ${downIn(question, own)}${missing}`;
  const regain = wayBack(question, [own], own.down.size > 0 ? `it must regain a ${one}` : 'the missing must be placed');

  if (!isUp(census, target)) {
    if (own.down.size + shortfall <= 1) return undefined;
    return refuse(
      `${standing}, so ${title} keeps the ${one} on ${target.slot}, which may be about to serve; ${regain}`,
    );
  }
  const limit = scaled(maxUnavailable, own.up.length + own.down.size);
  if (!(own.down.size + shortfall < limit)) {
    return refuse(
      `${standing}, and ${title} allows ${limit}; ${limit > 0 ? regain : 'raise partitions.maxUnavailable'}`,
    );
  }
  if (own.up.length === 1) {
    return refuse(`${target.slot} holds the only available ${one} of ${partition}, which ${title} keeps; add another`);
  }
  const recent = settling(question, track, settleSeconds, (name) => name === own.name);
  if (!recent) return undefined;
  const pause = `${partition} has just regained a ${one}, and ${title} lets it settle for ${settleSeconds}s`;
  return refuse(`${pause}, until ${timeOf(recent.untilMs)}`, recent.untilMs);
};
