// A hub that was upgraded without its role must say which right it lacks, and conclude nothing without it.
import { readFileSync } from 'node:fs';
import { afterEach, expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { DRAIN } from '#api/kind';
import { useCli } from './support/cli.js';
import { eventually } from './support/eventually.js';
import { drain, guarded } from './support/objects.js';
import { useStore } from './support/stores.js';

const cli = useCli();
const fixture = useStore();
const { rules } = parseAllDocuments(readFileSync(new URL('../deploy/rbac.yaml', import.meta.url), 'utf8'))
  .map((document) => document.toJS())
  .find(({ kind, metadata }) => kind === 'ClusterRole' && metadata.name === 'unmoor-hub');

/** Gives the hub's role all its rules, less the resources and resource names that match. */
function grantAllBut(withheld: RegExp) {
  const kept = (names?: string[]) => names?.filter((name) => !withheld.test(name));
  const narrowed = rules
    .map((rule) => ({ ...rule, resources: kept(rule.resources), resourceNames: kept(rule.resourceNames) }))
    .filter(({ resources }) => resources.length > 0);
  return fixture.api.kubectl('patch', 'clusterrole', 'unmoor-hub', '--patch', JSON.stringify({ rules: narrowed }));
}
const grantAll = () => grantAllBut(/^$/);

let hub: Awaited<ReturnType<typeof cli.serve>>;
const serve = async () => (hub = await cli.serve('--kubeconfig', fixture.api.hubKubeconfig, '--database', ':memory:'));
afterEach(() => hub.kill('SIGKILL'));

test('without the right to read update runs the hub is not ready, says why, and recovers', async () => {
  await grantAllBut(/stagedupdateruns/);
  await serve();
  await eventually(async () =>
    expect(await hub.rest('GET', '/readyz')).toMatchObject({
      status: 503,
      body: { detail: expect.stringMatching(/cannot list resource \\?"clusterstagedupdateruns/) },
    }),
  );
  await grantAll();
  await hub.ready();
});

test('without the right to list Works no cluster is Drained, and the blocker names the right', async () => {
  await grantAllBut(/^works$/);
  await fixture.put(guarded('web'), drain('d', { clusterNames: ['c1'] }));
  await serve();
  const status = async (): Promise<any> => (await fixture.store.get(DRAIN, { name: 'd' }))?.status;
  await eventually(async () =>
    expect(await status()).toMatchObject({
      phase: 'Draining',
      blockers: [{ code: 'ViewStale', message: expect.stringMatching(/cannot list resource \\?"works/) }],
    }),
  );
  await grantAll();
  await eventually(async () => expect(await status()).toMatchObject({ phase: 'Drained' }));
});
