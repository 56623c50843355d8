// What the recorded picks of e2e/scheduler-picks.test.ts cannot show: messages, unknown fields and bad input.
import { describe, expect, test } from '@jest/globals';
import { candidatesFor } from '#kubefleet/scheduler/candidates';
import { canTake, matchesPolicy } from '#kubefleet/scheduler/filters';
import { pickClusters } from '#kubefleet/scheduler/picks';
import { parseQuantity } from '#kubefleet/scheduler/quantity';
import { CORDON } from '#kubefleet/taints';
import { checkManifest } from '#manifests/manifest';
import { ago, fleetOf, live, NOW, putIn, silent } from '#testing/fleet-of';
import { binding, condition, pickAll, pickFixed, pickN, placement, ZONE } from '#testing/objects';

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';
const AFFINITY = 'spec.policy.affinity.clusterAffinity';

const requiring = (...terms: object[]) => ({
  affinity: { clusterAffinity: { [REQUIRED]: { clusterSelectorTerms: terms } } },
});
const preferring = (weight: unknown, preference: object) => ({
  affinity: { clusterAffinity: { [PREFERRED]: [{ weight, preference }] } },
});
const where = (name: string, operator: string, ...values: unknown[]) => ({
  propertySelector: { matchExpressions: [{ name, operator, values }] },
});
const labelled = (matchLabels: object) => ({ labelSelector: { matchLabels } });
const sortedBy = (name: string, sortOrder = 'Descending') => ({ propertySorter: { name, sortOrder } });
const spreading = (more: object = {}) => ({ topologySpreadConstraints: [{ topologyKey: ZONE, ...more }] });

function reporting(name: string, status: object, options: object = {}) {
  const manifest = live(name, options);
  return { ...manifest, status: { ...manifest.status, ...status } };
}
const nodes = (value: unknown, observationTime = ago(0)) => ({ properties: { nodes: { value, observationTime } } });
const collecting = (...names: string[]) => ({
  conditions: [condition('NamespaceCollectionSucceeded', 'True')],
  namespaces: Object.fromEntries(names.map((name) => [name, ''])),
});
const cordoned = (name: string) => live(name, { taints: [CORDON] });
const zoned = (...names: string[]) => names.map((name) => live(name, { labels: { [ZONE]: name.split('-')[0] } }));
const leaving = (name: string) => ({ ...live(name), metadata: { name, deletionTimestamp: ago(1) } });

function picksOf(policy: object, ...manifests: any[]) {
  const fleet = fleetOf(placement('web', policy), manifests);
  return pickClusters(fleet, fleet.placements.get('web')!, NOW);
}

/** Where the copy on `old` could go. */
function spareFor(policy: object, manifests: any[], { key = 'web', count = 1, excluded = [] as string[] } = {}) {
  const fleet = fleetOf(placement(key, policy), live('old'), binding(key, 'old'), manifests);
  const staying = fleet.bindings.by('placement', key).filter(({ slot }) => slot !== 'old');
  const question = { staying, excluded: new Set(['old', ...excluded]), count };
  return candidatesFor(fleet, fleet.placements.get(key)!, question, NOW);
}

describe('a quantity', () => {
  test.each([
    ['0', 0n],
    ['+5', 5_000_000_000n],
    ['-1.5', -1_500_000_000n],
    ['.5', 500_000_000n],
    ['5.', 5_000_000_000n],
    ['007', 7_000_000_000n],
    ['100m', 100_000_000n],
    ['3u', 3000n],
    ['1.5k', 1500n * 10n ** 9n],
    ['2E', 2n * 10n ** 27n],
    ['2E3', 2000n * 10n ** 9n],
    ['25e-2', 250_000_000n],
    ['1.5Gi', 1536n * 2n ** 20n * 10n ** 9n],
    ['9007199254740993', 9007199254740993n * 10n ** 9n],
    ['0.1n', 1n],
    ['-0.1n', -1n],
    ['9Ei', (2n ** 63n - 1n) * 10n ** 9n],
  ])('%s is read exactly', (text, nanos) => {
    expect(parseQuantity(text)?.nanos).toBe(nanos);
  });

  test.each(['', ' 5', '5 ', '5\n', '1,5', '5K', '5ki', '5GB', '1e', '1e1.5', '0x10', 'Gi', '.', '٣', '1e999999999'])(
    '%j is not read',
    (text) => {
      expect(parseQuantity(text)).toBeUndefined();
    },
  );
});

describe('the picks', () => {
  test('go to the last names in a tie, and follow members that come, go and are relabelled', () => {
    const fleet = fleetOf(placement('web', pickN(2, spreading())), zoned('a-1', 'b-1', 'b-2'));
    const picks = () => pickClusters(fleet, fleet.placements.get('web')!, NOW);
    expect(picks()).toEqual(['b-2', 'a-1']);
    putIn(fleet, zoned('c-1'));
    expect(picks()).toEqual(['c-1', 'b-2']);
    putIn(fleet, live('b-2', { labels: { [ZONE]: 'c' } }));
    expect(picks()).toEqual(['c-1', 'b-1']);
  });

  test('follow a change of properties', () => {
    const fleet = fleetOf(placement('web', pickN(1, preferring(10, sortedBy('nodes')))));
    putIn(fleet, reporting('a', nodes('9')), reporting('b', nodes('5')));
    expect(pickClusters(fleet, fleet.placements.get('web')!, NOW)).toEqual(['a']);
    putIn(fleet, reporting('a', nodes('4')));
    expect(pickClusters(fleet, fleet.placements.get('web')!, NOW)).toEqual(['b']);
  });

  test('replace a copy on a member that is leaving or gone, but not one on a silent member', () => {
    const members = [live('a'), live('b'), live('c'), leaving('leaving'), silent('silent')];
    const bindings = ['leaving', 'gone', 'silent'].map((name) => binding('web', name));
    expect(picksOf(pickN(3), members, bindings)).toEqual(['c', 'b']);
  });

  test('round half a point of a negative weight away from zero', () => {
    const members = [reporting('a', nodes('0')), reporting('b', nodes('1')), reporting('c', nodes('2'))];
    expect(picksOf(pickN(3, preferring(-1, sortedBy('nodes'))), members)).toEqual(['a', 'c', 'b']);
  });

  test('widen one skew within its limit before they take another past a soft one', () => {
    const at = (zone: string, region: string) => ({ labels: { zone, region } });
    const members = [live('held', at('a', 'eu')), live('x', at('b', 'eu')), live('y', at('a', 'us'))];
    const topologySpreadConstraints = [
      { topologyKey: 'zone', whenUnsatisfiable: 'ScheduleAnyway' },
      { topologyKey: 'region', maxSkew: 5 },
    ];
    const others = [silent('z', at('c', 'eu')), binding('web', 'held')];
    expect(picksOf(pickN(2, { topologySpreadConstraints }), members, others)).toEqual(['x']);
  });

  test('read a number that a file left unquoted', () => {
    const members = [reporting('a', nodes(9)), reporting('b', nodes(1))];
    expect(picksOf(pickAll(requiring(where('nodes', 'Ge', 5))), members)).toEqual(['a']);
  });

  test('leave a copy unplaced where its zone has no other cluster, unless the spread is soft', () => {
    const drained = live('east-1', { labels: { [ZONE]: 'east' }, taints: [CORDON] });
    const fleet = [drained, zoned('north-1', 'west-1', 'west-2'), binding('web', 'north-1'), binding('web', 'west-1')];
    expect(picksOf(pickN(3, spreading()), fleet)).toEqual([]);
    expect(picksOf(pickN(3, spreading({ maxSkew: 2 })), fleet)).toEqual(['west-2']);
    expect(picksOf(pickN(3, spreading({ whenUnsatisfiable: 'ScheduleAnyway' })), fleet)).toEqual(['west-2']);
  });
});

test('a cluster suits a placement by its properties, whatever its taints and health', () => {
  const policy = pickN(1, requiring(where('nodes', 'Ge', '5')));
  const big = [reporting('big', nodes('9')), reporting('tainted', nodes('9'), { taints: [CORDON] })];
  const fleet = fleetOf(placement('web', policy), big, reporting('small', nodes('1')), live('unknown'));
  const web = fleet.placements.get('web')!;
  const members = [...fleet.members.values()];
  expect(members.filter((each) => matchesPolicy(web, each)).map(({ name }) => name)).toEqual(['big', 'tainted']);
  expect(members.filter((each) => canTake(fleet, web, each, NOW)).map(({ name }) => name)).toEqual(['big']);
});

describe('why there is no spare', () => {
  const big = requiring(where('nodes', 'Ge', '5'));
  const bigButCordoned = (name: string) => reporting(name, nodes('9'), { taints: [CORDON] });

  test.each<[string, object, any[], object?]>([
    ['there is no other cluster', pickN(1), [], {}],
    ['the only other cluster does not meet its property selector', pickN(1, big), [reporting('a', nodes('1'))], {}],
    [
      'of 4 other clusters, 2 are cordoned and 2 do not meet its property selector',
      pickN(1, big),
      [bigButCordoned('a'), bigButCordoned('b'), reporting('c', nodes('1')), cordoned('d')],
      {},
    ],
    [
      'the only other cluster does not meet its label selector',
      pickN(1, requiring(labelled({ a: 'b' }))),
      [live('a')],
      {},
    ],
    ['the only other cluster is not named by its policy', pickFixed('old'), [live('a')], {}],
    [
      'of 6 other clusters, 1 already holds a copy, 1 is cordoned, 1 is excluded, 1 has a taint that it does not tolerate, 1 is silent and 1 is leaving the fleet',
      pickN(2),
      [
        [live('a'), binding('web', 'a'), cordoned('b'), live('c'), silent('e'), leaving('f')],
        live('d', { taints: [CORDON, { key: 'gpu', effect: 'NoSchedule' }] }),
      ],
      { excluded: ['b', 'c'] },
    ],
    [
      'the only other cluster does not have the namespace shop',
      pickN(1),
      [reporting('a', collecting('other'))],
      { key: 'shop/web' },
    ],
    [
      `of 3 other clusters, 1 already holds a copy and 2 would break its spread over ${ZONE}`,
      pickN(2, spreading()),
      [live('old', { labels: { [ZONE]: 'east' } }), zoned('west-1', 'west-2', 'west-3'), binding('web', 'west-1')],
      {},
    ],
  ])('%s', (whyNoMore, policy, manifests, options) => {
    expect(spareFor(policy, manifests, options)).toEqual({ picks: [], whyNoMore });
  });

  test('is said only when there are too few', () => {
    const members = [live('a'), cordoned('b')];
    expect(spareFor(pickN(2), members)).toEqual({ picks: ['a'] });
    expect(spareFor(pickN(2), members, { count: 2 })).toEqual({
      picks: ['a'],
      whyNoMore: 'of 2 other clusters, 1 can take a copy and 1 is cordoned',
    });
  });

  const CPU = 'resources.kubernetes-fleet.io/free-cpu';
  test.each<[string, object, any?]>([
    ['the property selector on nodes has "5 GB", which is not a quantity', requiring(where('nodes', 'Ge', '5 GB'))],
    ['the property selector on nodes has 2 values, not 1', requiring(where('nodes', 'Eq', '9', '10'))],
    [
      'the property selector on nodes has the operator ">=", not one of Eq, Ne, Gt, Ge, Lt and Le',
      requiring(where('nodes', '>=', '5')),
    ],
    [`${CPU} is not a resource property that it can read`, preferring(1, sortedBy(CPU))],
    ['the label selector on "env" has "a b", which is not a label value', preferring(1, labelled({ env: 'a b' }))],
    [
      'the label selector on "env" has In without values',
      requiring({ labelSelector: { matchExpressions: [{ key: 'env', operator: 'In' }] } }),
    ],
    ['b reports nodes as "many", which is not a quantity', big, reporting('b', nodes('many'), { taints: [CORDON] })],
    [
      'b reports a value of nodes that is too large to sort by',
      preferring(1, sortedBy('nodes')),
      reporting('b', nodes('1e400')),
    ],
    // An embedded hub may have stored these before the fields were checked.
    ['spec.policy.topologySpreadConstraints is missing or malformed', { topologySpreadConstraints: 'zone' }],
    [`${AFFINITY}.${PREFERRED}[0].weight is missing or malformed`, preferring('high', {})],
    [
      `${AFFINITY}.${REQUIRED}.clusterSelectorTerms[0].propertySelector.matchExpressions[0].name is missing or malformed`,
      requiring({ propertySelector: { matchExpressions: [{ operator: 'Eq' }] } }),
    ],
  ])('nothing is picked when %s', (...[fault, policy, other = []]) => {
    const members = [reporting('a', nodes('9')), other];
    expect(spareFor(pickN(1, policy), members)).toEqual({
      picks: [],
      whyNoMore: `the scheduler can pick no cluster, because ${fault}`,
    });
    expect(picksOf(pickN(1, policy), members)).toEqual([]);
  });

  test.each<[string, object]>([
    ['spec.policy.priority', { priority: 1 }],
    ['spec.policy.constructor', { constructor: 1 }],
    ['spec.policy.affinity.placementAntiAffinity', { affinity: { placementAntiAffinity: { a: { b: 1 } } } }],
    ['spec.policy.tolerations[0].seconds', { tolerations: [{ operator: 'Exists', seconds: 5 }] }],
    ['spec.policy.topologySpreadConstraints[0].minDomains', spreading({ minDomains: 3 })],
    [`${AFFINITY}.${REQUIRED}.clusterSelectorTerms[1].cel`, requiring({}, { cel: 'true' })],
    [`${AFFINITY}.${PREFERRED}[0].preference.labelSelector.not`, preferring(1, { labelSelector: { not: {} } })],
  ])('the unknown field %s means no spare, while a plan still guesses', (path, policy) => {
    expect(spareFor(pickN(1, policy), [live('a')])).toEqual({
      picks: [],
      whyNoMore: `unmoor does not know ${path}, which may rule out any cluster`,
    });
    expect(picksOf(pickN(1, policy), live('a'))).toEqual(['a']);
  });
});

describe("a member's status", () => {
  const factsOf = (status: object) => fleetOf(reporting('a', status)).members.get('a')!;

  test('lists namespaces only if its agent collects them', () => {
    expect(factsOf(collecting('b', 'a')).namespaces).toEqual(['a', 'b']);
    expect(factsOf({ conditions: collecting().conditions }).namespaces).toEqual([]);
    expect(factsOf({ namespaces: { a: '' } }).namespaces).toBeUndefined();
  });
});

describe('a manifest', () => {
  const faultsOf = (manifest: object) => (checkManifest(JSON.parse(JSON.stringify(manifest))) as any).errors;
  const web = (policy: object) => placement('web', pickN(1, policy));

  test.each<[string, object]>([
    ['maxSkew must be a whole number of 1 or more, not 0', web(spreading({ maxSkew: 0 }))],
    ['did you mean "DoNotSchedule"?', web(spreading({ whenUnsatisfiable: 'DoNotSchedul' }))],
    ['did you mean "topologySpreadConstraints"?', web({ topologySpreadConstraint: [] })],
    ['weight must be a whole number from -100 to 100, not 101', web(preferring(101, {}))],
    ['sortOrder must be one of Ascending, Descending', web(preferring(1, sortedBy('nodes', 'desc')))],
    ['matchLabels: "tier" must be text; put it in quotes', web(preferring(1, labelled({ tier: 1 })))],
    [
      'values must be a list of one quantity',
      web(requiring({ propertySelector: { matchExpressions: [{ name: 'nodes', operator: 'Ge', value: '5' }] } })),
    ],
    ['status.properties: "nodes" must be an object such as {value: "3"}', reporting('a', { properties: { nodes: 3 } })],
    ['capacity: "cpu" must be a quantity', reporting('a', { resourceUsage: { capacity: { cpu: [4] } } })],
    ['status.namespaces must be an object, not a list', reporting('a', { namespaces: ['shop'] })],
  ])('is rejected with: %s', (fault, manifest) => {
    expect(faultsOf(manifest)).toEqual([expect.stringContaining(fault)]);
  });

  test('is read if a hub would hold it, or if it only leaves a number unquoted', () => {
    const manifests = [
      web(requiring(where('nodes', '>=', 'five'), where('nodes', 'Ge'), where('nodes', 'Ge', 5))),
      web(preferring(-100, { labelSelector: { matchExpressions: [{ key: 'a b', operator: 'Has' }] } })),
      web({ ...spreading({ minDomains: 2 }), priority: 1 }),
      reporting('a', { ...nodes('many'), ...collecting('shop'), resourceUsage: { capacity: { cpu: 4 } } }),
      reporting('a', nodes(3)),
    ];
    expect(manifests.flatMap((manifest) => faultsOf(manifest) ?? [])).toEqual([]);
  });
});
