import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { shellLine } from '#api/shell';
import { CORDON } from '#kubefleet/taints';
import { useServedHub } from '#testing/cli';
import { eventually } from '#testing/eventually';
import { budget, drain, eviction, guarded, member, memberBudget } from '#testing/objects';

const fixture = useServedHub();

test('doctor --uninstall lists what would be left behind, and its commands undo it', async () => {
  await fixture.put(
    guarded('web'),
    member('spare', { taints: [CORDON] }),
    memberBudget('fleet', { maxUnavailable: 2 }),
  );
  await fixture.put(budget('web', { minAvailable: 3 }));
  await fixture.put(eviction('web', 'c2', { waitSeconds: 600 }), drain('upgrade', { clusterNames: ['c1'] }));
  await eventually(async () => {
    const { items } = (await fixture.hub.rest('GET', 'evictions?phase=Waiting')).body;
    expect(items).toHaveLength(2);
  });
  const { items } = (await fixture.hub.rest('GET', 'doctor?uninstall=true')).body;
  expect(items.map(({ severity, check, name }) => `${severity} ${check} ${name}`)).toEqual([
    'error DrainUnfinished upgrade',
    'error EvictionUnfinished web-off-c2',
    'error CordonLeft c1',
    'error CordonLeft spare',
    'warning BudgetUnenforced fleet',
    'warning BudgetUnenforced web',
  ]);

  const { code, stdout } = await fixture.run(['doctor', '--uninstall']);
  expect(code).toBe(3);
  // Each names the hub itself, so it is run as it is printed. None may take a budget from a hub that still runs.
  for (const [, line] of stdout.matchAll(/^ {2}unmoor (.*)$/gm))
    expect(await fixture.cli.run(line!.split(' '))).toMatchObject({ code: 0 });
  expect(await fixture.run(['doctor', '--uninstall'])).toMatchObject({ code: 0 });
  expect((await fixture.hub.rest('GET', 'budgets')).body.items).toHaveLength(1);
});

test('a file cannot say what a removal would leave', async () => {
  expect(await fixture.cli.run(['doctor', '--uninstall', '-f', 'fleet.yaml'])).toMatchObject({ code: 2 });
});

test("a context's name stays one word in a command", () => {
  const name = `east's $HOME; "1"`;
  expect(execFileSync('/bin/sh', ['-c', shellLine('printf', '%s|', name, '')]).toString()).toBe(`${name}||`);
});
