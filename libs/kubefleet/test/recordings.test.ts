// Replays what KubeFleet's own agents wrote against our readers, beside what really ran on the members at the time.
import { describe, expect, test } from '@jest/globals';
import { keyOf } from '#api/object';
import { availabilityOf } from '#engine/availability';
import { currentSnapshot } from '#fleet/assess';
import { advanceDrain } from '#fleet/drain/advance-drain';
import { Fleet, FLEET_KINDS } from '#fleet/fleet';
import { readBinding } from '#kubefleet/binding';
import { replacementBinding } from '#kubefleet/replacement-binding';
import { readWork } from '#kubefleet/work';
import { putIn, verdictOn } from '#testing/fleet-of';
import {
  agentStatus,
  available,
  binding,
  budget,
  drain,
  FAILED,
  ONLY_DIFF,
  STARTING,
  unready,
  untracked,
} from '#testing/objects';
import { loadRecording, type RecordedEvent } from '#testing/recordings/recordings';
import { isRecorded } from '#testing/recordings/states';

interface Moment {
  fleet: Fleet;
  nowMs: number;
  event: RecordedEvent;
  key: string;
  /** By namespace and name. */
  works: Map<string, any>;
}

/** Each moment after an event, as a hub that watched would hold it. */
function* replay(name: string, ...more: any[]): Generator<Moment> {
  const { events, startedAt, placement: key } = loadRecording(name);
  let nowMs = Date.parse(startedAt);
  const fleet = putIn(new Fleet('kubernetes', { now: () => nowMs }), more);
  const works = new Map<string, any>();
  for (const [index, event] of events.entries()) {
    const { type, object, atMs } = event;
    nowMs = Date.parse(startedAt) + atMs;
    const kind = FLEET_KINDS.find((each) => each.kind === object.kind);
    if (kind) fleet.set(kind, object.metadata, type === 'Put' ? object : undefined);
    else if (type === 'Put') works.set(keyOf(object.metadata), object);
    else works.delete(keyOf(object.metadata));
    // The objects that were there already come in no particular order.
    if (events[index + 1]?.atMs !== 0) yield { fleet, nowMs, event, key, works };
  }
}

const counted = ({ fleet, key, nowMs }: Moment) => [
  ...availabilityOf(currentSnapshot(fleet, key, nowMs), nowMs).up.keys(),
];
const guard = (name: string, rules: object) => budget(loadRecording(name).placement, rules);
const last = (name: string, ...more: any[]) => [...replay(name, ...more)].at(-1)!;
const copyIn = ({ fleet, key }: Moment) => fleet.bindings.by('placement', key)[0]!;

test.each([
  'start',
  'rollout',
  'rollout-paused',
  'failed-apply',
  'degraded',
  'hub-agent-restart',
  'deletion',
  'dead-member',
  'update-run',
  'update-run-failed',
  'replacement',
  'replacement-trimmed',
])('through %s, a copy counts only while it serves on its member', (name) => {
  const moments = Array.from(replay(name), (moment) => ({ ...moment, up: counted(moment) }));
  const wrong = moments.flatMap(({ up, event }) =>
    up.filter((cluster) => event.members[cluster]?.state !== 'Serving').map((cluster) => [event.atMs, cluster]),
  );
  expect([wrong, moments.some(({ up }) => up.length > 0)]).toEqual([[], true]);
});

test.each(['start', 'rollout', 'rollout-paused', 'failed-apply', 'degraded'])(
  'through %s, the only copy never goes under minAvailable 1',
  (name) => {
    const codes = new Set<string>();
    for (const { fleet, key, nowMs } of replay(name, guard(name, { minAvailable: 1 }))) {
      for (const { slot } of fleet.bindings.by('placement', key))
        codes.add(verdictOn(fleet, slot, { key, nowMs }).code);
    }
    codes.delete('NotPlaced');
    expect([...codes]).toEqual(['BudgetExhausted']);
  },
);

test('a failed apply is called failed ten minutes after the edit, while its old version still serves', () => {
  const moments = Array.from(replay('failed-apply'), (moment) => ({ ...moment, copy: copyIn(moment) }));
  const edited = moments.find(({ copy }) => copy.servingSinceMs === undefined)!;
  const { copy, event } = moments.findLast((moment) => moment.copy.servingSinceMs === undefined)!;
  expect((copy.failedAtMs! - edited.nowMs) / 1000).toBeGreaterThan(599);
  expect((copy.failedAtMs! - edited.nowMs) / 1000).toBeLessThanOrEqual(600);
  expect([copy.mayServe, event.members[copy.slot]?.state]).toEqual([true, 'Serving']);
});

test('a restart of the hub agent resets the time of a condition, and not the age of the copy', () => {
  const moments = Array.from(replay('hub-agent-restart'), (moment) => ({ ...moment, copy: copyIn(moment) }));
  const written = loadRecording('hub-agent-restart')
    .events.filter(({ object }) => object.kind === 'ClusterResourceBinding')
    .map(({ object }) => object.status.conditions.at(-1).lastTransitionTime);
  expect([new Set(written).size > 1, new Set(moments.map(({ copy }) => copy.servingSinceMs)).size]).toEqual([true, 1]);
});

test("a Job counts only after its placement's unavailablePeriodSeconds, and a diff never", () => {
  const job = last('untrackable');
  const matureMs = copyIn(job).servingSinceMs! + job.fleet.placements.get(job.key)!.unavailablePeriodSeconds * 1000;
  expect([counted({ ...job, nowMs: matureMs - 1 }), counted({ ...job, nowMs: matureMs })]).toEqual([
    [],
    [copyIn(job).slot],
  ]);
  expect(copyIn(last('report-diff'))).toMatchObject({ servingSinceMs: undefined, mayServe: false, failedAtMs: 0 });
});

describe.each(['deletion', 'dead-member'])('through %s', (name) => {
  test('the cluster is drained only once nothing runs there', () => {
    const { object } = loadRecording(name).events.find(
      (event) => /Binding/.test(event.object.kind) && event.object.metadata.deletionTimestamp,
    )!;
    const cluster = object.spec.targetCluster;
    const outages = [{ cluster, since: object.metadata.creationTimestamp, generation: 0 }];
    const seen = new Set<string>();
    for (const { fleet, nowMs, works, event } of replay(name, {
      kind: 'DisruptionLedger',
      metadata: { name: 'member-clusters' },
      spec: { outages },
    })) {
      if (!fleet.members.get(cluster)?.taints.length) continue;
      const progress = {
        name: cluster,
        phase: 'Draining',
        total: 1,
        evicted: 0,
        waiting: 1,
        pinned: 0,
        kept: 0,
        cordonedAt: new Date(nowMs).toISOString(),
      };
      const filed = { ...drain('d', { clusterNames: [cluster] }), status: { phase: 'Draining', clusters: [progress] } };
      const listed = [...works.values()]
        .filter(({ metadata }) => metadata.namespace === `fleet-member-${cluster}`)
        .map(readWork);
      const { status } = advanceDrain(fleet, filed, [], nowMs, {
        refusedCordons: new Map(),
        works: new Map([[cluster, { works: listed }]]),
      });
      seen.add(
        [
          status.phase,
          fleet.bindings.has('cluster', cluster) ? 'bound' : 'unbound',
          event.members[cluster] ? 'running' : 'empty',
        ].join(),
      );
      expect(status.blockers).toBeUndefined();
    }
    expect([...seen]).toContain('Draining,unbound,running');
    expect([...seen].filter((state) => state.startsWith('Drained'))).toEqual(['Drained,unbound,empty']);
  });
});

test("a replacement's binding is the one that KubeFleet's agents were recorded delivering", () => {
  const [old, extra] = loadRecording('replacement')
    .events.map(({ object }) => object)
    .filter(({ kind }) => kind === 'ClusterResourceBinding');
  const { metadata, spec } = replacementBinding(extra.metadata.name, 'm2', readBinding(old), [readBinding(old)]);
  expect([metadata.labels, metadata.finalizers, spec]).toEqual([
    extra.metadata.labels,
    extra.metadata.finalizers,
    extra.spec,
  ]);
});

test('a carrier that selects by label is known to carry the namespace, and is held for what is inside', () => {
  const { fleet, nowMs } = replay('carrier').next().value as Moment;
  const team = [...fleet.placements.values()].find(({ carries }) => carries)!;
  expect(team.carries).toEqual({ names: ['team'], mayCarryOthers: false });
  expect(verdictOn(fleet, fleet.bindings.by('placement', team.key)[0]!.slot, { key: team.key, nowMs }).code).toBe(
    'NamespaceInUse',
  );
});

test.each([
  ['update-run', ['Initialize idle', 'Run active', 'Stop active', 'Stop idle', 'Run active', 'Run idle']],
  ['update-run-failed', ['Run active', 'Run idle']],
])('through %s, the run counts while it runs or is still stopping', (name, expected) => {
  const states: string[] = [];
  let asked = loadRecording(name).events.find(({ object }) => object.kind.endsWith('UpdateRun'))!.object.spec.state;
  for (const { fleet, key, event } of replay(name)) {
    if (event.object.kind.endsWith('UpdateRun')) ({ state: asked } = event.object.spec);
    const state = `${asked} ${fleet.updateRuns.has('placement', key) ? 'active' : 'idle'}`;
    if (states.at(-1) !== state) states.push(state);
  }
  expect(states).toEqual(expected);
});

test('recorded heartbeats keep a member healthy, and one that stops beside them is dead', () => {
  const stopped = {
    kind: 'MemberCluster',
    metadata: { name: 'stopped' },
    spec: { heartbeatPeriodSeconds: 1 },
    status: agentStatus({ heartbeatMs: 1000 }),
  };
  const answers = Array.from(replay('heartbeats', stopped), ({ fleet, nowMs, event }) => [
    fleet.healthOf(event.object.metadata.name, nowMs),
    fleet.health.isDead('stopped', nowMs),
  ]);
  expect([answers[0], answers.at(-1)]).toEqual([
    ['Healthy', false],
    ['Healthy', true],
  ]);
});

test("the tests' fixtures are states that were recorded, and an invented one is not", () => {
  const states = [available(), untracked(), unready(), STARTING, FAILED, ONLY_DIFF, []];
  expect(states.filter((conditions) => !isRecorded(binding('web', 'c1', { conditions })))).toEqual([]);
  expect(isRecorded(binding('web', 'c1', { conditions: [{ ...FAILED[0], reason: 'ApplyPending' }] }))).toBe(false);
});
