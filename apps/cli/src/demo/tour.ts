import type { PlacementAssessment } from '#api/assessment';
import { EVICTION } from '#api/kind';
import type { Assessed, Hub } from '#controllers/desk/hub';
import { everyOf } from '#controllers/desk/listing';
import { MEMBER, PLACEMENT } from '#fleet/kinds';
import { readMember, zoneOf } from '#fleet/member';
import { isCordoned } from '#fleet/taints';
import type { RunningHub } from '#hub/start';
import { connectRest } from '../connection/rest-hub.js';
import { print, styled } from '../output/terminal.js';
import { PACKAGE_DIRECTORY, wentWrong, type Stage } from './stage.js';

const FLEET_FILE = 'examples/fleet.yaml';
const ROLLING = ['--all', '--max-concurrent-clusters', '2'];

export async function tour(stage: Stage, running: RunningHub): Promise<void> {
  const { hub } = await connectRest({ url: running.url });
  print(styled('bold', 'unmoor demo, on a SIMULATED fleet'));
  stage.tell(
    'The hub and the commands are real. The clusters are not: a stand-in plays the scheduler and the member agents, and no workload runs anywhere.',
  );

  await showFleet(stage, hub);
  await showEvictions(stage, hub, running);
  await showUpgrade(stage, hub);

  print('');
  stage.tell('That was the demo, and it has left nothing behind. To try the same fleet yourself:');
  const file = process.cwd() === PACKAGE_DIRECTORY ? FLEET_FILE : `${PACKAGE_DIRECTORY}/${FLEET_FILE}`;
  print('  unmoor serve --simulate --database :memory:   # leave it running', `  unmoor apply -f ${file}`);
}

async function assessments(hub: Hub): Promise<PlacementAssessment[]> {
  const placements: Assessed<PlacementAssessment>[] = await everyOf(hub, [PLACEMENT], { assess: true });
  return placements.flatMap(({ assessment }) => assessment ?? []);
}

async function untilWhole(stage: Stage, hub: Hub): Promise<void> {
  await stage.until('every copy is available', async () => {
    const [all, placements, members] = await Promise.all([
      assessments(hub),
      everyOf(hub, [PLACEMENT]),
      everyOf(hub, [MEMBER]),
    ]);
    const isWhole = ({ expected = members.length, available, bindings }: PlacementAssessment): boolean =>
      available === expected && bindings.length === expected;
    return all.length === placements.length && all.every(isWhole);
  });
}

async function showFleet(stage: Stage, hub: Hub): Promise<void> {
  await stage.scene('A fleet', 'Six clusters in three zones run three workloads, each under a disruption budget.');
  await stage.run(['apply', '-f', FLEET_FILE]);
  await untilWhole(stage, hub);
  await stage.run(['status']);
}

async function showEvictions(stage: Stage, hub: Hub, { simulation }: RunningHub): Promise<void> {
  const web = (await assessments(hub)).find(({ placement }) => placement === 'web');
  const [first, second] = web?.bindings.map(({ cluster }) => cluster) ?? [];
  if (!first || !second) throw wentWrong('web has no two copies');
  const evictions = (phase: string): Promise<unknown[]> => everyOf(hub, [EVICTION], { phase });

  // The fleet stands still until the third eviction is queued, so no machine is too slow to see it wait.
  await simulation?.halt();
  await stage.scene(
    'An eviction that the budget allows',
    'web has three copies, and may lose one. The cordon sends its replacement elsewhere.',
  );
  await stage.run(['cordon', first]);
  await stage.run(['evict', 'web', '--from', first, '--reason', 'new kernel']);
  await stage.scene(
    'One that it refuses',
    'The replacement is not up yet, so a second copy may not go. The exit code is 3.',
  );
  await stage.run(['evict', 'web', '--from', second], 3);
  await stage.scene(
    'One that waits',
    'With --wait it stays queued in the hub, and goes through when the replacement is available.',
  );
  await Promise.all([
    stage.run(['evict', 'web', '--from', second, '--wait', '10m']),
    stage
      .until('the eviction waits', async () => (await evictions('Waiting')).length > 0)
      .then(() => simulation?.run()),
  ]);

  await stage.scene('History', 'Every decision is on record, with who asked and the numbers as they stood.');
  await stage.run(['uncordon', first]);
  await stage.until('the history has caught up', async () => {
    const { items } = await hub.history({ cluster: first });
    return ['Cordoned', 'Evicted', 'Uncordoned'].every((wanted) => items.some(({ event }) => event === wanted));
  });
  await stage.run(['history', '--cluster', first]);
}

async function showUpgrade(stage: Stage, hub: Hub): Promise<void> {
  await untilWhole(stage, hub);
  await stage.scene(
    'A plan',
    'Now every cluster is to be upgraded. A member budget lets only one zone be out of service at a time. The plan changes nothing.',
  );
  await stage.run(['plan', ...ROLLING, '--hold']);

  await stage.scene(
    'The drain, zone by zone',
    'Each cluster is cordoned, emptied within the budgets, handed to your command, and uncordoned.',
  );
  const { version } = await hub.list(MEMBER);
  await stage.run(['drain', ...ROLLING, '--name', 'upgrade', '--exec', 'sleep 1; echo "$UNMOOR_CLUSTER is upgraded"']);
  await requireZoneByZone(hub, version);
  await untilWhole(stage, hub);
  await stage.run(['status']);
}

/** Replays the members' changes since that version. */
async function requireZoneByZone(hub: Hub, since: string): Promise<void> {
  const members = await everyOf(hub, [MEMBER]);
  const [out, back] = [new Map<string, string>(), new Set<string>()];
  const replayed = new AbortController();
  await hub.watch(
    MEMBER,
    since,
    (change) => {
      if (change.type === 'Bookmark') return;
      const member = readMember(change.object);
      if (isCordoned(member)) out.set(member.name, zoneOf(member));
      else if (out.delete(member.name)) back.add(member.name);
      if (new Set(out.values()).size > 1) throw wentWrong('two zones were out of service together');
      if (back.size === members.length) replayed.abort();
    },
    AbortSignal.any([replayed.signal, AbortSignal.timeout(30_000)]),
  );
  if (back.size < members.length) throw wentWrong('not every cluster was cordoned and uncordoned');
}
