import type { RebalancePlan } from '#api/rebalance-plan';
import { countOf } from '#api/words';
import type { MoveResult } from '../eviction/run-moves.js';
import { printList } from './drain-printer.js';
import { print, styled } from './print.js';
import { printTable } from './table.js';

const MAX_LISTED = 20;

export function printRebalancePlan({ clusters, moves, held }: RebalancePlan, isDryRun: boolean): void {
  const hasSkipped = clusters.some(({ skipped }) => skipped !== undefined);
  printTable(
    ['Cluster', 'Copies', 'After', ...(hasSkipped ? ['Left out'] : [])],
    clusters.map(({ name, before, after, skipped }) => [name, before, after, ...(hasSkipped ? [skipped ?? ''] : [])]),
  );
  if (moves.length > 0) print('');
  printTable(
    ['Wave', 'Placement', 'From', 'To'],
    moves.map(({ wave, placement, from, to }) => [wave, placement, from, to]),
  );
  const heldLines = held.map(
    ({ cluster, placement, code, message }) => `${cluster}: ${placement} (${code}): ${message}`,
  );
  printList('Cannot move now', heldLines, MAX_LISTED);

  const copies = countOf(moves.length, 'copy', 'copies');
  if (moves.length > 0) print('', isDryRun ? `Would move ${copies}.` : `Moving ${copies}.`);
  else if (held.length > 0) print('', 'Nothing else to move.');
  else print('', 'Nothing to move: no available copy has an emptier cluster that suits it as well as its own.');
}

export function printMoveResults(results: readonly MoveResult[]): void {
  const refusals = results
    .filter(({ outcome }) => outcome === 'Refused')
    .map(({ from, placement, code = '', message = '' }) => `${from}: ${placement} (${code}): ${message}`);
  printList('Not moved', refusals, MAX_LISTED);
  const moved = results.filter(({ outcome }) => outcome === 'Moved').length;
  const copies = countOf(results.length, 'copy', 'copies');
  if (moved === results.length) print('', `${styled('good', 'Moved')} ${copies}.`);
  else print('', `${styled('bad', `Moved ${moved} of ${copies}`)}. Another run plans the rest again.`);
}
