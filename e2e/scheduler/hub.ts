// KubeFleet's hub agent on an API server of its own. It is given one fleet at a time, so no fleet sees another.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Kind } from '#api/kind';
import { refOf } from '#api/object';
import { kindsIn, MEMBER, PLACEMENT_LABEL, PREVIOUS_STATE_ANNOTATION } from '#kubefleet/kinds';
import { withCordon } from '#kubefleet/taints';
import { startApiServer } from '#testing/api-server';
import { eventually } from '#testing/eventually';
import { kubeFleet } from '#testing/kubefleet-dir';
import { request } from '#testing/request';
import { Dice } from '../simulator/dice.js';
import type { Outcome, Trial } from './agreement.js';
import { HOLD, memberManifest, NAMESPACE, placementManifest, type FleetCase, type MemberCase } from './fleets.js';

const FLAGS = [
  '--enable-webhook=false',
  '--enable-eviction-apis=false',
  '--enable-cluster-inventory-apis=false',
  '--metrics-bind-address=0',
  '--health-probe-bind-address=0',
  // Nothing is delivered, so the agent need not watch every API that the server has.
  '--allowed-propagating-apis=v1/ConfigMap;rbac.authorization.k8s.io/v1/ClusterRole',
];
const NAME_LABEL = 'kubernetes-fleet.io/member-name';
/** No role can be bound to this. The hub agent then never gets as far as overwriting the status that we write. */
const NO_IDENTITY = { kind: 'Nobody', name: 'nobody' };
const PATIENTLY = { timeoutMs: 30_000 };

function pathOf({ apiVersion, plural }: Pick<Kind, 'apiVersion' | 'plural'>, namespace?: string): string {
  return `/apis/${apiVersion}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`;
}

export async function startScheduler(onStop: (stop: () => unknown) => void) {
  const server = await startApiServer({ crds: [], withoutAccess: true });
  onStop(() => server.stop());
  const files = readdirSync(kubeFleet('crds')).filter((file) => /\.kubernetes-fleet\.io_(?!appliedworks)/.test(file));
  await server.installCrds(files.map((file) => readFileSync(join(kubeFleet('crds'), file), 'utf8')).join('\n---\n'));
  await server.kubectl('create', 'namespace', NAMESPACE);

  // The log is the only place where the scheduler says that it cannot run a policy.
  const failed = new Set<string>();
  let lastError = 'none';
  const env = { KUBECONFIG: server.kubeconfig, GOGC: '200' };
  const hubAgent = spawn(kubeFleet('hubagent'), FLAGS, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  const closed = once(hubAgent, 'close');
  onStop(() => (hubAgent.kill('SIGKILL'), closed));
  createInterface(hubAgent.stderr).on('line', (line) => {
    const key = /Placement is in an unexpected state.* placement="(.*?)"/.exec(line)?.[1];
    if (key) failed.add(key);
    if (/^[EF]/.test(line) && !line.includes('member')) lastError = line;
  });

  const agent = new Agent({ keepAlive: true, ca: readFileSync(server.certFile) });
  onStop(() => agent.destroy());
  async function call(method: string, path: string, body?: object): Promise<any> {
    const type = method === 'PATCH' ? `${Array.isArray(body) ? 'json' : 'merge'}-patch+json` : 'json';
    const headers = { authorization: `Bearer ${server.tokenOf('admin')}`, 'content-type': `application/${type}` };
    const reply = await request(server.url + path, { method, agent, headers }, body);
    if (reply.status >= 300 && reply.status !== 404) throw new Error(`${method} ${path}: ${reply.body.message}`);
    return reply.body;
  }

  const memberPath = (name: string) => `${pathOf(MEMBER)}/${name}`;
  const replace = (path: string, value: unknown) => ({ op: 'add', path, value });
  let present: MemberCase[] = [];

  async function setMembers(members: MemberCase[]): Promise<void> {
    const stays = ({ name, state }: MemberCase) => state !== 'leaving' && members.some((each) => each.name === name);
    const remove = async ({ name }: MemberCase) => {
      await call('DELETE', memberPath(name));
      await call('PATCH', memberPath(name), { metadata: { finalizers: null } });
    };
    await Promise.all(present.filter((each) => !stays(each)).map(remove));
    const existing = new Set(present.filter(stays).map(({ name }) => name));
    const write = async (given: MemberCase) => {
      const { name, state } = given;
      const { metadata, spec, status, ...type } = memberManifest(given, Date.now());
      const labels = { ...metadata.labels, [NAME_LABEL]: name };
      if (existing.has(name)) {
        const taints = replace('/spec/taints', spec.taints ?? []);
        await call('PATCH', memberPath(name), [replace('/metadata/labels', labels), taints]);
      } else {
        const fresh = { metadata: { name, labels, finalizers: [HOLD] }, spec: { ...spec, identity: NO_IDENTITY } };
        await call('POST', pathOf(MEMBER), { ...type, ...fresh });
      }
      await call('PATCH', `${memberPath(name)}/status`, [replace('/status', status)]);
      if (state === 'leaving') await call('DELETE', memberPath(name));
    };
    await Promise.all(members.map(write));
    present = members;
  }

  let period = 1;
  /**
   * Waits until the scheduler's cache holds every write to a member so far. The hub agent puts a member's name label
   * back from that same cache, which it fills in order. The change of spec is what wakes it.
   */
  async function untilMembersAreSeen(): Promise<void> {
    const path = memberPath(present.find(({ state }) => state !== 'leaving')!.name);
    const spec = { heartbeatPeriodSeconds: (period = (period % 600) + 1) };
    await call('PATCH', path, { metadata: { labels: { [NAME_LABEL]: null } }, spec });
    await eventually(async () => NAME_LABEL in ((await call('GET', path)).metadata.labels ?? {}), PATIENTLY);
  }

  function placementAt(key: string) {
    const { name, namespace } = refOf(key);
    const { placement, binding } = kindsIn(namespace);
    const snapshots = { ...placement, plural: `${namespace ? '' : 'cluster'}schedulingpolicysnapshots` };
    const selector = `?labelSelector=${encodeURIComponent(`${PLACEMENT_LABEL}=${name}`)}`;
    return {
      placements: pathOf(placement, namespace),
      self: `${pathOf(placement, namespace)}/${name}`,
      snapshot: `${pathOf(snapshots, namespace)}/${name}-0`,
      bindings: pathOf(binding, namespace) + selector,
      binding: (object: any) => `${pathOf(binding, namespace)}/${object.metadata.name}`,
    };
  }

  /** The wanted bindings by cluster, once they match the decisions that the scheduler records after its last cycle. */
  function settled(key: string): Promise<Map<string, any>> {
    const at = placementAt(key);
    return eventually(async () => {
      const { status } = await call('GET', at.snapshot);
      if (!status?.conditions && !failed.has(key)) throw new Error(`${key} is not scheduled. Last error: ${lastError}`);
      const decided = (status?.targetClusters ?? []).filter(({ selected }) => selected).map((each) => each.clusterName);
      const wanted = (await call('GET', at.bindings)).items
        .filter(({ metadata, spec }) => !metadata.deletionTimestamp && spec.state !== 'Unscheduled')
        .map((each) => [each.spec.targetCluster, each]);
      const clusters = wanted.map(([cluster]) => cluster);
      if (decided.sort().join() !== clusters.sort().join())
        throw new Error(`${key} is on [${clusters}], but its decisions say [${decided}]. Last error: ${lastError}`);
      return new Map<string, any>(wanted);
    }, PATIENTLY);
  }

  /** Deletes the binding on the cordoned cluster, and notes what the scheduler picks then. */
  async function evict(key: string, bindings: Map<string, any>, cordoned: string, dice: Dice) {
    const at = placementAt(key);
    const path = at.binding(bindings.get(cordoned));
    const others = [...bindings.keys()].filter((name) => name !== cordoned).sort();
    const lingers = dice.chance(0.4) || undefined;
    const unscheduled = dice.chance(0.25) ? dice.any(others) : undefined;
    if (lingers) await call('PATCH', path, [replace('/metadata/finalizers/-', HOLD)]);
    if (unscheduled) {
      const metadata = { annotations: { [PREVIOUS_STATE_ANNOTATION]: 'Scheduled' } };
      await call('PATCH', at.binding(bindings.get(unscheduled)), { metadata, spec: { state: 'Unscheduled' } });
    }
    await call('DELETE', path);
    const kept = others.filter((name) => name !== unscheduled);
    const next = [...(await settled(key)).keys()].filter((name) => !kept.includes(name)).sort();
    if (lingers) await call('PATCH', path, { metadata: { finalizers: null } });
    return { next, lingers, unscheduled };
  }

  /** Schedules the fleet's placements, then cordons the cluster that holds most of them, and evicts them from it. */
  async function run(fleet: FleetCase): Promise<Trial> {
    await setMembers(fleet.members);
    await untilMembersAreSeen();
    const placed = await Promise.all(
      Object.entries(fleet.policies).map(async ([key, policy]) => {
        await call('POST', placementAt(key).placements, placementManifest(key, policy));
        return { key, bindings: await settled(key) };
      }),
    );

    const load = ({ name }: MemberCase) => placed.filter(({ bindings }) => bindings.has(name)).length;
    const most = Math.max(1, ...fleet.members.map(load));
    const target = new Dice(-fleet.seed).any(fleet.members.filter((each) => load(each) === most));
    if (target) {
      const taints = withCordon(memberManifest(target, 0).spec.taints ?? [], true);
      await call('PATCH', memberPath(target.name), { spec: { taints } });
      await untilMembersAreSeen();
    }

    const outcomes = placed.map(async ({ key, bindings }, index): Promise<[string, Outcome]> => {
      const dice = new Dice(fleet.seed * 1000 + index);
      const evicted = target && bindings.has(target.name) && (await evict(key, bindings, target.name, dice));
      await call('DELETE', placementAt(key).self);
      return [key, { first: [...bindings.keys()].sort(), failed: failed.has(key) || undefined, ...evicted }];
    });
    return { ...fleet, cordoned: target?.name, outcomes: Object.fromEntries(await Promise.all(outcomes)) };
  }

  return { run };
}
