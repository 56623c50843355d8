import type { DrainSpec } from '#api/kinds/drain';
import type { Plan, PlannedEviction, Wave } from '#api/plan';
import { countOf, listOf } from '#api/words';
import { earlierCordonLine, printBlockers, printItem, printShortfalls } from './drains.js';
import { printTable, type Cell } from './table.js';
import { inert, note, print, styled } from './terminal.js';

/** Past these, the table is summarised. */
const MOST = { waves: 25, clustersOfWave: 5, placementsOfCluster: 3, blockers: 20 };
const LAST_WAVES = 3;

type Row = Cell[];

export function printPlan(plan: Plan, spec: DrainSpec, wide: boolean): void {
  // A hub of an earlier version sends no shortfalls.
  const { waves, blockers, assumptions, clusters, shortfalls = [] } = plan as Omit<Plan, 'shortfalls'> & Partial<Plan>;
  const skipped = wide || waves.length <= MOST.waves ? [] : waves.slice(MOST.waves - LAST_WAVES - 1, -LAST_WAVES);
  const rows = waves.flatMap((wave): Row[] => {
    if (wave === skipped[0])
      return [['…', countOf(skipped.length, 'wave'), '', countOf(evictionsIn(skipped), 'eviction')]];
    return skipped.includes(wave)
      ? []
      : rowsOf(wave, wide).map((row, index) => [index === 0 ? wave.number : '', ...row]);
  });
  printTable(['Wave', 'Step', 'Cluster', 'Placement → replacement', ...(wide ? ['Why it may go'] : [])], rows);

  const shown = wide ? blockers : blockers.slice(0, MOST.blockers);
  printBlockers(shown);
  if (shown.length < blockers.length) print(`  … and ${blockers.length - shown.length} more`);
  const short = wide ? shortfalls : shortfalls.slice(0, MOST.blockers);
  printShortfalls(short);
  if (short.length < shortfalls.length) print(`  … and ${shortfalls.length - short.length} more`);
  const cordons = clusters.flatMap((cluster) => earlierCordonLine(spec, cluster) ?? []);
  if (cordons.length > 0) print('', styled('bold', 'Earlier cordons'));
  cordons.forEach(printItem);
  print('', styled('bold', 'Assumptions'));
  assumptions.forEach(printItem);
  print('', verdictOf({ ...plan, shortfalls }));
  if (!wide && (skipped.length > 0 || shown.length < blockers.length || waves.some(isSummarised)))
    note('This is a summary; -o wide lists everything.');
}

function evictionsIn(waves: readonly Wave[]): number {
  return waves.reduce((sum, { evictions }) => sum + evictions.length, 0);
}

function byCluster({ evictions }: Wave): [string, PlannedEviction[]][] {
  const groups = new Map<string, PlannedEviction[]>();
  for (const eviction of evictions) {
    if (!groups.has(eviction.cluster)) groups.set(eviction.cluster, []);
    groups.get(eviction.cluster)?.push(eviction);
  }
  return [...groups].sort(([a], [b]) => a.localeCompare(b, 'en', { numeric: true }));
}

function isSummarised(wave: Wave): boolean {
  const groups = byCluster(wave);
  const clusters = Math.max(groups.length, wave.cordon.length, wave.uncordon.length);
  return clusters > MOST.clustersOfWave || groups.some(([, own]) => own.length > MOST.placementsOfCluster);
}

function moveOf({ placement, replacement }: PlannedEviction): string {
  return replacement ? `${placement} → ${replacement}` : placement;
}

function movesOf(evictions: readonly PlannedEviction[]): string {
  const more = evictions.length - MOST.placementsOfCluster;
  return evictions.slice(0, MOST.placementsOfCluster).map(moveOf).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function rowsOf(wave: Wave, wide: boolean): Row[] {
  const turning = (text: string, clusters: readonly string[]): Row[] => {
    const step = { text, style: text === 'cordon' ? 'waiting' : 'good' } as const;
    if (wide) return clusters.map((name) => [step, name]);
    if (clusters.length > 2) return [[step, countOf(clusters.length, 'cluster'), listOf(clusters)]];
    return clusters.length > 0 ? [[step, clusters.join(', ')]] : [];
  };
  const groups = byCluster(wave);
  const evicting = (): Row[] => {
    if (wide)
      return groups.flatMap(([cluster, own]) => own.map((each) => ['evict', cluster, moveOf(each), each.message]));
    if (groups.length <= MOST.clustersOfWave) return groups.map(([cluster, own]) => ['evict', cluster, movesOf(own)]);
    return [['evict', countOf(groups.length, 'cluster'), movesOf(wave.evictions)]];
  };
  const waiting = wave.notBefore ? [['wait', '', `until ${wave.notBefore.slice(0, 19).replace('T', ' ')} UTC`]] : [];
  return [...waiting, ...turning('uncordon', wave.uncordon), ...turning('cordon', wave.cordon), ...evicting()];
}

function verdictOf({ finishes, clusters, waves, shortfalls }: Plan): string {
  const work = `${countOf(evictionsIn(waves), 'eviction')} in ${countOf(waves.length, 'wave')}`;
  const drained = `${countOf(clusters.length, 'cluster')} drained by ${work}`;
  const short = listOf(shortfalls.map(({ placement }) => placement));
  if (finishes && short) return `${styled('waiting', `Would leave ${inert(short)} short`)}: ${drained}.`;
  if (finishes) return `${styled('good', 'Would finish')}: ${drained}.`;
  const stuck = clusters.filter(({ phase }) => phase !== 'Drained').map(({ name }) => name);
  return `${styled('bad', 'Would not finish')}: after ${work}, ${inert(listOf(stuck))} would not be drained.`;
}
