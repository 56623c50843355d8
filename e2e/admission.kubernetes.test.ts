// deploy/rbac.yaml and deploy/admission-policy.yaml, as people with kubectl meet them.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { HUB_USER } from '#testing/api-server';
import { eventually } from '#testing/eventually';
import { budget, drain, eviction, yamlOf } from '#testing/objects';
import { useStore } from '#testing/stores';

const fixture = useStore({ users: ['operator', 'forcer', 'team'] });

/** "ok", or why the API server refused. */
const attempt = (user: string, manifest: object | undefined, ...args: string[]) =>
  fixture.api
    .kubectlWithInput(manifest ? yamlOf(manifest) : '', '--kubeconfig', fixture.api.writeKubeconfig({ user }), ...args)
    .then(
      () => 'ok',
      (error: unknown) => String(error),
    );
const create = (user: string, manifest: object) =>
  attempt(user, manifest, 'create', '--dry-run=server', '--validate=false', '-f', '-');
const FORCE = { force: true, reason: 'fire' };

beforeAll(async () => {
  const bind = (role: string, ...users: string[]) =>
    fixture.api.kubectl(
      'create',
      'clusterrolebinding',
      role,
      `--clusterrole=${role}`,
      ...users.map((user) => `--user=${user}`),
    );
  await Promise.all([
    bind('unmoor-viewer', 'operator', 'forcer'),
    bind('unmoor-operator', 'operator', 'forcer'),
    bind('unmoor-force', 'forcer'),
  ]);
  await eventually(async () =>
    expect(await create('operator', eviction('web', 'c1', FORCE))).toMatch(/RBAC verb force/),
  );
});

describe.each([
  ['an eviction', (spec) => eviction('web', 'c1', spec)],
  ['a drain', (spec) => drain('d', { clusterNames: ['c1'], ...spec })],
])('%s', (_kind, request) => {
  test.each<[string, object, RegExp]>([
    ['operator', {}, /^ok$/],
    ['operator', { requestedBy: 'operator' }, /^ok$/],
    ['operator', { requestedBy: 'forcer' }, /requestedBy must be your own name, operator/],
    ['operator', { ...FORCE, requestedBy: 'operator' }, /force needs the RBAC verb force/],
    ['forcer', { ...FORCE, requestedBy: 'forcer' }, /^ok$/],
    ['forcer', FORCE, /requestedBy must be your own name, forcer/],
    [HUB_USER, { ...FORCE, requestedBy: 'forcer' }, /^ok$/],
  ])('from %s with %j', async (user, spec, outcome) => {
    expect(await create(user, request(spec))).toMatch(outcome);
  });
});

test("anyone who may edit drains can pause another's, but forcing it takes the verb and one's own name", async () => {
  await fixture.put(drain('d', { clusterNames: ['c1'], requestedBy: 'someone' }));
  const patch = (user: string, spec: object) =>
    attempt(user, undefined, 'patch', 'clusterdrain', 'd', '--type=merge', '-p', JSON.stringify({ spec }));
  expect(await patch('operator', { paused: true })).toBe('ok');
  expect(await patch('operator', { requestedBy: null })).toMatch(/must be your own name/);
  expect(await patch('operator', { ...FORCE, requestedBy: 'operator' })).toMatch(/RBAC verb force/);
  expect(await patch('forcer', FORCE)).toMatch(/must be your own name/);
  expect(await patch('forcer', { ...FORCE, requestedBy: 'forcer' })).toBe('ok');
  expect(await attempt('operator', undefined, 'label', 'clusterdrain', 'd', 'seen=yes')).toBe('ok');
});

test.each([
  ['operator', 'update clusterevictions --subresource=status'],
  ['operator', 'update disruptionbudgets'],
  ['operator', 'delete disruptionledgers'],
  ['operator', 'delete clusterresourcebindings'],
  [HUB_USER, 'get secrets'],
  [HUB_USER, 'update clusterresourceplacements'],
  [HUB_USER, 'delete memberclusters'],
])('%s may not %s', async (user, action) => {
  const ask = (who: string) => attempt(who, undefined, 'auth', 'can-i', ...action.split(' '));
  expect([await ask('admin'), (await ask(user)) === 'ok']).toEqual(['ok', false]);
});

test('a team that may write only in its namespace can guard its placements, and reach nothing else', async () => {
  const { kubectl } = fixture.api;
  for (const name of ['shop', 'bank']) await kubectl('create', 'namespace', name);
  await kubectl('-n', 'shop', 'create', 'role', 'budgets', '--verb=create', '--resource=namespaceddisruptionbudgets');
  await kubectl('-n', 'shop', 'create', 'rolebinding', 'budgets', '--role=budgets', '--user=team');
  const rule = { maxUnavailable: 1 };
  const secretRef = { namespace: 'bank', name: 'search', key: 'token' };
  const healthGate = { http: { url: 'http://gate.invalid', authorization: { type: 'Bearer', secretRef } } };
  await eventually(async () => expect(await create('team', budget('shop/cart', rule))).toBe('ok'));
  expect(await create('team', budget('bank/vault', rule))).toMatch(/forbidden/);
  expect(await create('team', budget('web', rule))).toMatch(/forbidden/);
  expect(await create('team', budget('shop/vault', { ...rule, placementNamespace: 'bank' }))).toMatch(
    /only its own namespace/,
  );
  expect(await create('team', budget('shop/cart', { healthGate }))).toMatch(/only Secrets of its own namespace/);
});
