import type { Blocker, ClusterProgress, DrainSpec, DrainStatus, Shortfall } from '#api/kinds/drain';
import { wrap } from './screen.js';
import { printTable } from './table.js';
import { inert, print, styled } from './terminal.js';
import { styleOf, toned } from './tone.js';

/** Who is in the way, and with which code. */
export function culpritOf({ placement, code }: Blocker): string {
  return placement ? `${placement} (${code})` : code;
}

/** What is still on a cluster, as "3 terminating", "1 pinned" and "2 kept". */
export function stayersOf({ terminating = 0, pinned, kept }: ClusterProgress): string[] {
  return Object.entries({ terminating, pinned, kept }).flatMap(([word, count]) =>
    count > 0 ? `${count} ${word}` : [],
  );
}

/** What the drain has deleted, whether or not the member has finished removing it. */
export function evictedOf({ evicted, terminating = 0 }: ClusterProgress): number {
  return evicted + terminating;
}

/** What a rolling upgrade does about a cordon that it finds. Undefined if there is none, or the drain lifts no cordons. */
export function earlierCordonLine(
  { holdUntilUncordoned, keep }: DrainSpec,
  { name, earlierCordon }: ClusterProgress,
): string | undefined {
  if (!holdUntilUncordoned || earlierCordon === undefined) return undefined;
  const fate = keep?.cordons
    ? 'That cordon is kept.'
    : 'Its turn ends by lifting that cordon; --keep-cordons keeps it.';
  return `${name} was already cordoned ${earlierCordon}. ${fate}`;
}

/** An item of a list: wrapped on a terminal, and one line for a program to read. */
export function printItem(text: string): void {
  const { isTTY, columns } = process.stdout;
  print(`  - ${wrap(text, isTTY ? (columns || 80) - 5 : Infinity).join('\n    ')}`);
}

export function printBlockers(blockers: readonly Blocker[]): void {
  if (blockers.length > 0) print('', styled('bold', 'Blockers'));
  for (const blocker of blockers) printItem(`${blocker.cluster}: ${culpritOf(blocker)}: ${blocker.message}`);
}

export function printShortfalls(shortfalls: readonly Shortfall[]): void {
  if (shortfalls.length > 0) print('', styled('bold', 'Left short'));
  for (const { message } of shortfalls) printItem(message);
}

export function printOutcome({
  phase,
  message = '',
  clusters = [],
  blockers = [],
  shortfalls = [],
}: DrainStatus): void {
  printTable(
    ['Cluster', 'Phase', 'Evicted', 'Waiting', 'Pinned', 'Kept'],
    clusters.map((each) => [
      each.name,
      toned(each.phase),
      `${evictedOf(each)}/${each.total}`,
      each.waiting - (each.terminating ?? 0),
      each.pinned,
      each.kept,
    ]),
  );
  printBlockers(blockers);
  printShortfalls(shortfalls);
  if (clusters.length > 0) print('');
  print(`${styled(styleOf(phase), phase)}: ${inert(message)}`);
}
