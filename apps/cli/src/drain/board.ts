// A drain as a terminal shows it while it runs.
import type { ClusterPhase } from '#api/codes';
import type { Blocker, ClusterProgress } from '#api/kinds/drain';
import { listOf } from '#api/words';
import { ageOf } from '../output/age.js';
import { culpritOf, evictedOf, stayersOf } from '../output/drains.js';
import { wrap, type Line, type Size } from '../output/screen.js';
import { styleOf } from '../output/tone.js';
import type { Drain } from './drain.js';

const BAR_WIDTH = 12;
const PHASE_WIDTH = 'AwaitingUncordon'.length;
const INDENT = '    ';
/** When rows must go, those of the later phases go first. */
const BY_INTEREST: readonly ClusterPhase[] = [
  'Draining',
  'AwaitingUncordon',
  'Cordoning',
  'Failed',
  'Pending',
  'Drained',
  'Cordoned',
  'Skipped',
];

export interface Board {
  drain: Drain;
  /** What a cluster that awaits its uncordon is waiting for. */
  activityOf: (cluster: string) => string;
  footer: string;
}

export function linesOf({ drain, activityOf, footer }: Board, { columns, rows }: Size): Line[] {
  const { metadata, status } = drain;
  const { clusters = [], blockers = [], phase = 'Pending', message = 'waiting for a hub' } = status ?? {};
  const head: Line = [
    { text: metadata.name, style: 'bold' },
    { text: `  ${ageOf(metadata.creationTimestamp)}  `, style: 'dim' },
    { text: phase, style: styleOf(phase) },
    `: ${message}`,
  ];
  const foot = wrap(footer, columns).map((text): Line => [{ text, style: 'dim' }]);
  const room = Math.max(1, rows - 1 - foot.length);

  const blocked = blockersByCluster(clusters, blockers);
  // Blockers get up to half of the room before clusters get the rest.
  const wanted = [...blocked.values()].flat().flatMap((blocker) => inFull(blocker, columns)).length;
  const shown = choose(clusters, blocked, room - Math.min(wanted, Math.floor(room / 2)));
  const hidden = clusters.filter((cluster) => !shown.includes(cluster));
  let spare = room - shown.length - Number(hidden.length > 0);
  let claimants = shown.filter(({ name }) => blocked.has(name)).length;

  const nameWidth = Math.max(0, ...shown.map(({ name }) => name.length));
  const body = shown.flatMap((cluster) => {
    const own = blocked.get(cluster.name);
    const lines = own ? blockerLines(own, columns, Math.ceil(spare / claimants--)) : [];
    spare -= lines.length;
    return [rowOf(cluster, nameWidth, columns, activityOf), ...lines];
  });
  return [head, ...body, ...(hidden.length > 0 ? [tallyOf(hidden)] : []), ...foot];
}

/** Clusters that wait for a turn are mostly refused for one reason, which the first of them tells. */
function blockersByCluster(clusters: readonly ClusterProgress[], blockers: readonly Blocker[]): Map<string, Blocker[]> {
  const pending = new Set(clusters.filter(({ phase }) => phase === 'Pending').map(({ name }) => name));
  const [grouped, told] = [new Map<string, Blocker[]>(), new Set<string>()];
  for (const blocker of blockers) {
    const { cluster, code } = blocker;
    if (pending.has(cluster) && told.has(code)) continue;
    if (pending.has(cluster)) told.add(code);
    grouped.set(cluster, [...(grouped.get(cluster) ?? []), blocker]);
  }
  return grouped;
}

function choose(
  clusters: readonly ClusterProgress[],
  blocked: ReadonlyMap<string, unknown>,
  room: number,
): readonly ClusterProgress[] {
  if (clusters.length <= room) return clusters;
  const rank = ({ name, phase }: ClusterProgress): number => BY_INTEREST.indexOf(phase) * 2 - Number(blocked.has(name));
  const chosen = new Set(clusters.toSorted((a, b) => rank(a) - rank(b)).slice(0, room - 1));
  return clusters.filter((cluster) => chosen.has(cluster));
}

function rowOf(cluster: ClusterProgress, nameWidth: number, columns: number, activityOf: Board['activityOf']): Line {
  const { name, phase, evicted, waiting } = cluster;
  const start = `  ${name.padEnd(nameWidth)}  `;
  if (['Pending', 'Cordoning', 'Skipped'].includes(phase)) return [start, { text: phase, style: 'dim' }];
  const toGo = evicted + waiting;
  const filled = toGo === 0 ? BAR_WIDTH : Math.floor((BAR_WIDTH * evicted) / toGo);
  const bar: Line = [
    { text: '█'.repeat(filled), style: styleOf(phase) },
    { text: '░'.repeat(BAR_WIDTH - filled), style: 'dim' },
    '  ',
  ];
  const facts = [
    `${evictedOf(cluster)}/${toGo} evicted`,
    ...stayersOf(cluster),
    ...(phase === 'AwaitingUncordon' ? [cluster.awaiting ? `waiting for ${cluster.awaiting}` : activityOf(name)] : []),
  ];
  const hasRoom = columns - start.length >= 60;
  return [
    start,
    { text: `${phase.padEnd(PHASE_WIDTH)}  `, style: styleOf(phase) },
    ...(hasRoom ? bar : []),
    facts.join(', '),
  ];
}

function inFull(blocker: Blocker, columns: number): Line[] {
  const culprit = `${culpritOf(blocker)}:`;
  return wrap(`${culprit} ${blocker.message}`, columns - INDENT.length - 2).map((text, index) =>
    index === 0 && text.startsWith(culprit)
      ? [INDENT, { text: `↳ ${culprit}`, style: 'waiting' }, text.slice(culprit.length)]
      : [INDENT, index === 0 ? '↳ ' : '  ', text],
  );
}

/** As many as fit in full, and then the names of the rest. */
function blockerLines(blockers: readonly Blocker[], columns: number, room: number): Line[] {
  const lines: Line[] = [];
  for (const [index, blocker] of blockers.entries()) {
    const own = inFull(blocker, columns);
    const left = room - lines.length - Number(index < blockers.length - 1);
    if (own.length <= left || (index === 0 && left > 0)) {
      lines.push(...own.slice(0, left));
      continue;
    }
    const rest = listOf(blockers.slice(index).map(({ placement, code }) => placement ?? code));
    lines.push([INDENT, { text: `↳ ${index > 0 ? 'and' : 'held up by'} ${rest}`, style: 'waiting' }]);
    break;
  }
  return lines.slice(0, Math.max(0, room));
}

function tallyOf(hidden: readonly ClusterProgress[]): Line {
  const counts = BY_INTEREST.map(
    (phase) => [phase, hidden.filter((cluster) => cluster.phase === phase).length] as const,
  );
  const words = counts.flatMap(([phase, count]) => (count > 0 ? `${count} ${phase}` : []));
  return [{ text: `  … and ${words.join(', ')}`, style: 'dim' }];
}
