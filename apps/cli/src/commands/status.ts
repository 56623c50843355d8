import type { Command } from 'commander';
import type { PlacementAssessment } from '#api/assessment';
import { isFinished } from '#api/codes';
import { ApiError, unless } from '#api/errors';
import { EVICTION } from '#api/kind';
import type { ClusterEviction } from '#api/kinds/eviction';
import { keyOf, placementKeyOf, type ObjectRef, type Stored } from '#api/object';
import { countOf, listOf } from '#api/words';
import type { Assessed, Hub } from '#controllers/desk/hub';
import { everyOf } from '#controllers/desk/listing';
import { kindsIn, NAMESPACED_PLACEMENT, PLACEMENT } from '#fleet/kinds';
import { namespaceOption, outputOption, refFrom } from '../arguments.js';
import { withHub } from '../connection/connect.js';
import { addConnectionOptions } from '../connection/options.js';
import { examples, PROGRAM } from '../invocation.js';
import { ageOf } from '../output/age.js';
import { printStandings } from '../output/budgets.js';
import { printTable, type Cell } from '../output/table.js';
import { inert, note, print, printJson, styled } from '../output/terminal.js';
import { toned } from '../output/tone.js';
import { notFound } from '../suggestions.js';

interface Flags {
  namespace?: string;
  output?: 'json';
}

export function define(command: Command): void {
  command
    .argument('[placement]', 'as name or namespace/name; without it, a line for each')
    .addOption(namespaceOption())
    .addOption(outputOption('json'));
  addConnectionOptions(command)
    .addHelpText('after', examples('unmoor status', 'unmoor status shop/cart'))
    .action((key: string | undefined, flags: Flags) => withHub(command, (hub) => status(hub, key, flags)));
}

async function status(hub: Hub, key: string | undefined, { namespace, output }: Flags): Promise<void> {
  const ref = key === undefined ? undefined : refFrom(key, namespace);
  const items = await assessments(hub, ref, namespace);
  const only = ref && items[0];
  if (output) {
    printJson(only ?? { items });
    return;
  }
  if (items.length === 0) {
    note(`No placements found. An embedded hub gets them from \`${PROGRAM} apply\`.`);
    return;
  }
  if (only) printPlacement(only);
  else printFleet(items);

  const shown = new Set(items.map(({ placement }) => placement));
  const evictions = (await unless(everyOf(hub, [EVICTION], { placement: ref && keyOf(ref) }), 'Forbidden')) ?? [];
  printQueue(evictions.filter((eviction) => !isFinished(eviction) && shown.has(placementKeyOf(eviction.spec))));
}

async function assessments(hub: Hub, ref: ObjectRef | undefined, namespace?: string): Promise<PlacementAssessment[]> {
  let placements: Assessed<PlacementAssessment>[];
  if (ref) {
    const kind = kindsIn(ref.namespace).placement;
    const placement = await hub.get(kind, ref, { assess: true });
    if (!placement) throw await notFound(hub, kind, ref);
    placements = [placement];
  } else placements = await everyOf(hub, [PLACEMENT, NAMESPACED_PLACEMENT], { namespace, assess: true });
  const found = placements.flatMap(({ assessment }) => assessment ?? []);
  if (found.length > 0 || placements.length === 0) return found;
  throw new ApiError(
    'Forbidden',
    'status needs the right to list clusters, placements, bindings and budgets everywhere',
  );
}

/** What is down, or else why nothing may go. */
function troubleOf({ bindings, allowed }: PlacementAssessment): string {
  const down = bindings.filter(({ available }) => !available).map(({ cluster, state }) => `${cluster} is ${state}`);
  if (down.length > 0) return listOf(down);
  return allowed > 0 ? '' : (bindings.find(({ evictable }) => !evictable)?.code ?? '');
}

function printFleet(placements: readonly PlacementAssessment[]): void {
  const rowOf = (assessment: PlacementAssessment): Cell[] => {
    const { placement, policy, expected, available, required, allowed, budgets } = assessment;
    return [
      placement,
      policy,
      {
        text: expected === undefined ? `${available}` : `${available}/${expected}`,
        style: available < (expected ?? 0) ? 'waiting' : undefined,
      },
      required,
      { text: String(allowed), style: allowed > 0 ? 'good' : 'bad' },
      budgets.length > 0 ? budgets.map(keyOf).join(',') : { text: 'none', style: 'waiting' },
      troubleOf(assessment),
    ];
  };
  printTable(['Placement', 'Policy', 'Available', 'Required', 'Allowed', 'Budgets', 'Note'], placements.map(rowOf));
}

function printPlacement({
  placement,
  policy,
  expected,
  available,
  allowed,
  budgets,
  bindings,
}: PlacementAssessment): void {
  const serving =
    expected === undefined
      ? countOf(available, 'copy', 'copies')
      : `${available} of ${countOf(expected, 'copy', 'copies')}`;
  // `allowed` counts only the copies that the budgets count, and one that they do not may still be free to go.
  const others = bindings
    .filter(({ evictable, state }) => evictable && state !== 'leaving')
    .map(({ cluster }) => cluster);
  const which = others.length === 1 ? 'the copy' : 'one of the copies';
  const none = others.length > 0 ? `only ${which} on ${inert(listOf(others))} may go now` : 'none of them may go now';
  const room =
    allowed > 0 ? styled('good', `${allowed} of them may go now`) : styled(others.length > 0 ? 'waiting' : 'bad', none);
  print(`${styled('bold', inert(placement))} (${policy}): ${serving} available; ${room}`, '');
  if (budgets.length > 0) printStandings(budgets);
  else print('No budget guards it.');
  if (bindings.length > 0) print('');
  printTable(
    ['Cluster', 'Copy', 'Evictable', 'Code', 'Why'],
    bindings.map(({ cluster, state, evictable, code, message }) => [
      cluster,
      toned(state),
      { text: evictable ? 'yes' : 'no', style: evictable ? 'good' : 'bad' },
      code,
      message,
    ]),
  );
}

function printQueue(evictions: Stored<ClusterEviction>[]): void {
  if (evictions.length > 0) print('');
  printTable(
    ['Eviction', 'Placement', 'Cluster', 'Phase', 'Code', 'Age', 'By'],
    evictions
      .sort((a, b) => Date.parse(a.metadata.creationTimestamp) - Date.parse(b.metadata.creationTimestamp))
      .map(({ metadata, spec, status }) => [
        metadata.name,
        placementKeyOf(spec),
        spec.clusterName,
        toned(status?.phase ?? 'Pending'),
        status?.code,
        ageOf(metadata.creationTimestamp),
        spec.requestedBy,
      ]),
  );
}
