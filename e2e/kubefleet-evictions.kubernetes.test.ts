import { expect, test } from '@jest/globals';
import { BINDING, KUBEFLEET_EVICTION } from '#kubefleet/kinds';
import { LEASE } from '#runtime/leader-election';
import { listAll } from '#store/port';
import { useCli } from '#testing/cli';
import { eventually } from '#testing/eventually';
import { KUBEFLEET_KINDS, smallFleetCrds } from '#testing/fleet-crds';
import {
  binding,
  budget,
  clusterNames,
  condition,
  eviction,
  guarded,
  member,
  pickFixed,
  pickN,
  placement,
  yamlOf,
} from '#testing/objects';
import { said } from '#testing/said';
import { useStore } from '#testing/stores';

const KIND = KUBEFLEET_EVICTION.kind;

const cli = useCli();
// The tests run in order: the first installs the CRDs.
const fixture = useStore({ crds: ['unmoor'] });
const serve = (...flags: string[]) => cli.serve('--kubeconfig', fixture.api.hubKubeconfig, ...flags);
const run = (...args: string[]) => cli.run([...args, '--kubeconfig', fixture.api.kubeconfig]);

const theirs = (placementName: string, clusterName: string): any => ({
  apiVersion: KUBEFLEET_EVICTION.apiVersion,
  kind: KIND,
  metadata: { name: `${placementName}-off-${clusterName}` },
  spec: { placementName, clusterName },
});

async function answerTo(name: string) {
  const { status } = (await fixture.store.get(KUBEFLEET_EVICTION, { name }))!;
  return status?.conditions?.map(({ type, status, reason }) => `${type}=${status} ${reason}`).join(', ');
}

const VALID = `Valid=True ${KIND}Valid`;
const EXECUTED = `${VALID}, Executed=True ${KIND}Executed`;
const REFUSED = `${VALID}, Executed=False ${KIND}NotExecuted`;

test('a hub that is to answer them is not ready without their CRD', async () => {
  await fixture.api.installCrds(smallFleetCrds(KUBEFLEET_KINDS.filter((kind) => kind !== KUBEFLEET_EVICTION)));
  const hub = await serve('--serve-kubefleet-evictions');
  await eventually(async () =>
    expect(await hub.rest('GET', '/readyz')).toMatchObject({
      status: 503,
      body: { detail: said(/no CRD clusterresourceplacementevictions/) },
    }),
  );
  expect((await run('doctor')).code).toBe(0);
  await fixture.api.installCrds(smallFleetCrds([KUBEFLEET_EVICTION]));
  await hub.ready();
  await hub.kill('SIGTERM');
});

test("scripts get KubeFleet's conditions, and doctor notices a second controller", async () => {
  const { kubectl, kubectlWithInput } = fixture.api;
  const hub = await serve('--serve-kubefleet-evictions');
  await fixture.put(guarded('web'), placement('db', pickFixed('c1')), binding('db', 'c1'));
  await kubectlWithInput(yamlOf(theirs('web', 'c1')), 'apply', '-f', '-');
  await kubectl('wait', '--for=condition=Executed', 'crpe/web-off-c1', '--timeout=60s');
  await fixture.put(theirs('web', 'c2'), theirs('db', 'c1'), theirs('web', 'c9'));
  await eventually(async () =>
    expect(await Promise.all(['web-off-c1', 'web-off-c2', 'db-off-c1', 'web-off-c9'].map(answerTo))).toEqual([
      EXECUTED,
      REFUSED,
      `Valid=False ${KIND}Invalid`,
      `Valid=False ${KIND}Invalid`,
    ]),
  );
  expect((await listAll(fixture.store, BINDING)).map(({ metadata }) => metadata.name)).toEqual([
    'db-c1',
    'web-c2',
    'web-c3',
  ]);
  expect((await run('doctor')).stdout).not.toContain('AnotherEvictionController');

  await hub.kill('SIGTERM');
  await fixture.put({ ...theirs('web', 'c3'), status: { conditions: [condition('Executed', 'True')] } });
  expect((await run('doctor')).stdout).toMatch(
    /^warning +AnotherEvictionController +web-off-c3 .*--enable-eviction-apis=false/m,
  );
});

test('a burst of both kinds shares one budget, on a standby that has taken over', async () => {
  const elected = () =>
    serve(
      '--serve-kubefleet-evictions',
      '--leader-elect',
      '--leader-elect-namespace',
      'fleet-unmoor',
      '--leader-elect-lease',
      '2s',
    );
  const holder = async () =>
    (await fixture.store.get(LEASE, { name: 'unmoor', namespace: 'fleet-unmoor' }))?.spec.holderIdentity;
  const leader = await elected();
  const first = await eventually(async () => (await holder()) ?? false);
  const standby = await elected();
  await standby.ready();
  expect([await holder(), standby.seen.stderr]).toEqual([first, expect.not.stringContaining('leading')]);
  await leader.kill('SIGKILL');

  const names = clusterNames(10);
  await fixture.put(
    names.map((name) => member(name)),
    placement('web', pickN(10)),
    names.map((name) => binding('web', name)),
    budget('web', { maxUnavailable: 3 }),
  );
  await eventually(async () => expect(await holder()).not.toBe(first));
  const [their, our] = [names.slice(0, 7), names.slice(7)];
  await Promise.all([
    fixture.put(their.map((name) => theirs('web', name))),
    fixture.put(our.map((name) => eviction('web', name))),
  ]);
  await eventually(async () => {
    const answers = await Promise.all(their.map((name) => answerTo(`web-off-${name}`)));
    const phases = await Promise.all(
      our.map(async (name) => (await standby.rest('GET', `evictions/web-off-${name}`)).body.status?.phase),
    );
    const count = (...outcomes: string[]) => [...answers, ...phases].filter((each) => outcomes.includes(each)).length;
    expect([count(EXECUTED, 'Evicted'), count(REFUSED, 'Blocked')]).toEqual([3, 7]);
  });
  expect(await listAll(fixture.store, BINDING)).toHaveLength(7);
  await standby.kill('SIGTERM');
});
