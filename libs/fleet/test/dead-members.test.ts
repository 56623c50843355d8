// An old heartbeat makes a member silent. It takes more to call it dead.
import { expect, test } from '@jest/globals';
import { recover } from '#engine/recovery';
import { decideCordon, memberSnapshot } from '#fleet/member-budgets';
import { ago, fleetOf, live, NOW, placed, putIn, verdictOn, watchedFleet } from '#testing/fleet-of';
import { agentStatus, budget, clusterNames, member, memberBudget, pickN, ZONE } from '#testing/objects';

const FIVE = clusterNames(5);
const MINUTE = 60_000;

/** Five members with a copy each and a spare, which report once a minute. Their clocks are `behindMs` behind the hub's. */
function start(behindMs = 0, rules: object = {}) {
  const everyone = [...FIVE, 'spare'];
  const { fleet, clock } = watchedFleet(
    placed('web', pickN(5), FIVE),
    live('spare'),
    budget('web', { maxUnavailable: 1, ...rules }),
    memberBudget('fleet', { maxUnavailable: 1 }),
  );
  const report = (...names: string[]) =>
    putIn(
      fleet,
      names.map((name) => member(name, { status: agentStatus({ heartbeatMs: clock.nowMs - behindMs }) })),
    );
  const pass = (minutes: number, reporting: string[]) => {
    for (let minute = 0; minute < minutes; minute++) {
      clock.nowMs += MINUTE;
      report(...reporting);
    }
  };
  const dead = () => everyone.filter((name) => fleet.health.isDead(name, clock.nowMs));
  const evictable = () => FIVE.filter((slot) => verdictOn(fleet, slot, { nowMs: clock.nowMs }).granted);
  const cordonable = () => {
    const members = memberSnapshot(fleet, clock.nowMs);
    return members.copies
      .filter((copy) => !decideCordon(fleet, members, copy, clock.nowMs).refusal)
      .map(({ slot }) => slot);
  };
  return { fleet, clock, everyone, report, pass, dead, evictable, cordonable };
}

test('a member that stops while the others report is dead once its heartbeat is over five minutes old', () => {
  const { everyone, pass, dead, evictable } = start();
  pass(5, everyone.slice(1));
  expect(dead()).toEqual([]);
  pass(1, everyone.slice(1));
  expect([dead(), evictable()]).toEqual([['c1'], ['c1']]);
});

test.each(['AllowFailed', 'AlwaysAllow'])(
  'after an outage, members that have yet to report are not dead (%s)',
  (unhealthyEvictionPolicy) => {
    const { clock, everyone, report, pass, dead, evictable, cordonable } = start(0, { unhealthyEvictionPolicy });
    pass(3, everyone);
    pass(6, []);
    for (const name of ['spare', 'c1', 'c2', 'c3']) {
      clock.nowMs += 10_000;
      report(name);
      expect([name, dead(), evictable(), cordonable()]).toEqual([name, [], [], []]);
    }
    // Two periods are counted from the first report, which came 30 seconds ago.
    pass(1, ['spare', 'c1', 'c2', 'c3']);
    clock.nowMs += 29_999;
    expect(dead()).toEqual([]);
    clock.nowMs += 1;
    expect(dead()).toEqual(['c4', 'c5']);
  },
);

test('a hub whose clock is 4.5 minutes fast calls no reporting member dead', () => {
  const { fleet, clock, everyone, report, dead } = start(270_000);
  const silent = new Set<string>();
  for (let step = 0; step < 120; step++) {
    clock.nowMs += 10_000;
    report(everyone[step % 6]!);
    for (const name of everyone) if (fleet.healthOf(name, clock.nowMs) === 'Silent') silent.add(name);
    expect(dead()).toEqual([]);
  }
  expect(silent.size).toBe(6);
});

test('while more than half are silent none is dead, and a failed watch starts the count again', () => {
  const { fleet, pass, dead } = start();
  pass(10, ['c1', 'c2']);
  expect(dead()).toEqual([]);
  pass(1, ['c1', 'c2', 'c3']);
  expect(dead()).toEqual(['c4', 'c5', 'spare']);
  fleet.heartbeats!.interrupt();
  pass(2, ['c1', 'c2', 'c3']);
  expect(dead()).toEqual([]);
  pass(1, ['c1', 'c2', 'c3']);
  expect(dead()).toHaveLength(3);
});

test('a hub that has just started has watched nothing, and calls no member dead', () => {
  const { fleet } = watchedFleet(
    live('c1'),
    live('c2'),
    member('c3', { status: agentStatus({ heartbeatMs: NOW - 60 * MINUTE }) }),
  );
  expect([fleet.healthOf('c3', NOW), fleet.health.isDead('c3', NOW), fleet.health.isUnreachable('c3', NOW)]).toEqual([
    'Silent',
    false,
    true,
  ]);
});

test("one member budget does not wait for another's clusters to settle", () => {
  const members = ['test-a', 'test-b', 'prod-a', 'prod-b'].map((name) =>
    live(name, { labels: { env: name.slice(0, 4), [ZONE]: name.slice(-1) } }),
  );
  const budgets = ['test', 'prod'].map((env) =>
    memberBudget(env, { clusterSelector: { matchLabels: { env } }, zones: { topologyKey: ZONE, settleSeconds: 600 } }),
  );
  const fleet = fleetOf(members, budgets);
  const cameBack = {
    evicted: [{ uid: 'test-a-uid', slot: 'test-a', open: [`zones:${ZONE}`] }],
    serving: ['test-b', 'prod-a', 'prod-b'],
  };
  const refusals = (ledger: object) => {
    const whole = recover(memberSnapshot(fleet, NOW, ledger), NOW);
    return whole.copies.filter((copy) => decideCordon(fleet, whole, copy, NOW).refusal).map(({ slot }) => slot);
  };
  expect(refusals(cameBack)).toEqual(['test-b']);
  // A ledger of the first release does not say whose recovery it was.
  expect(refusals({ recoveries: [{ track: `zones:${ZONE}`, domain: 'a', at: ago(1) }] })).toEqual(['test-b', 'prod-b']);
});
