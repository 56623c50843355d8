// The objects that the first release left in an API server, under today's CRDs and roles. See format-1/README.md.
import { beforeAll, beforeEach, expect, test } from '@jest/globals';
import { GROUP } from '#api/kind';
import { eventually } from '#testing/eventually';
import { kindOf } from '#testing/put';
import { useStore } from '#testing/stores';
import { expectWorkToFinish, readData } from './format-1/upgrade.js';

const released = readData('kubernetes.json');
const objects: any[] = Object.values(released.etcd);
const fixture = useStore();

const encode = (text: string) => Buffer.from(text).toString('base64');

async function callEtcd(method: string, body: object): Promise<any> {
  const reply = await fetch(`${fixture.api.etcdUrl}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
  expect(reply.status).toBe(200);
  return reply.json();
}

const putInEtcd = (key: string, object: object) =>
  callEtcd('put', { key: encode(key), value: encode(JSON.stringify(object)) });

beforeAll(async () => {
  await fixture.api.kubectl('create', 'namespace', 'shop');
  // An upgrade changes the CRDs in place. One that is newer than a request would mean that budgets may have been lost.
  const prefix = '/registry/apiextensions.k8s.io/customresourcedefinitions';
  const { kvs } = await callEtcd('range', { key: encode(`${prefix}/`), range_end: encode(`${prefix}0`) });
  for (const { value } of kvs) {
    const crd = JSON.parse(Buffer.from(value, 'base64').toString());
    crd.metadata.creationTimestamp = '2020-01-01T00:00:00Z';
    await putInEtcd(`${prefix}/${crd.metadata.name}`, crd);
  }
});

// The API server would give each object a new UID, and it is by UID that ledgers, claims and owners refer to them.
beforeEach(async () => {
  for (const [key, object] of Object.entries<object>(released.etcd)) await putInEtcd(key, object);
});

test("today's CRDs drop no field of any object, and would accept each spec as it is", async () => {
  const ours = objects.filter(({ apiVersion }) => apiVersion === `${GROUP}/v1beta1`);
  expect(new Set(ours.map(({ kind }) => kind)).size).toBe(6);
  for (const object of ours) {
    const read: any = await eventually(async () => (await fixture.store.get(kindOf(object), object.metadata)) ?? false);
    // The store leaves out managedFields, and etcd keeps the version beside the value.
    const metadata = { ...object.metadata, managedFields: undefined, resourceVersion: expect.any(String) };
    expect(read).toEqual({ ...object, metadata });
  }
  // An update checks only what it changes, so each is offered as a new object.
  const items = ours.map(({ metadata: { name, namespace }, ...rest }) => ({
    ...rest,
    metadata: { name: `${name}-again`, namespace },
  }));
  const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  const accepted = await fixture.api.kubectlWithInput(list, 'create', '--dry-run=server', '-f', '-', '-o', 'name');
  expect(accepted.trim().split('\n')).toHaveLength(ours.length);
});

test('its waiting eviction and its drain are carried to their end', async () => {
  const history = { append: () => Promise.resolve() };
  await expectWorkToFinish({ ...fixture, history, stoppedAt: released.stoppedAt });
});
