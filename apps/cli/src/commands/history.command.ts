import { InvalidArgumentError, type Command } from 'commander';
import type { UnmoorClient } from '#api/unmoor-client';
import type { HistoryEntry, HistoryQuery } from '#api/history';
import { refOf } from '#api/object';
import { kindsIn, MEMBER } from '#kubefleet/kinds';
import { SINCE_FORMS, sinceTime } from '#services/duration';
import { historyAsCsv } from '#services/history-csv';
import { historyPages } from '#services/history-pages';
import { nonEmpty, outputOption, wholeNumber } from '../arguments.js';
import { withClient } from '../connection/connect.js';
import { note, printJson, printRaw } from '../output/print.js';
import { statusCell } from '../output/status-style.js';
import { printTable } from '../output/table.js';
import { suggestName } from '../suggest-name.js';

const TABLE_ROWS = 100;
const MAX_ENTRIES = 500_000;
const NO_DATABASE =
  'Showing only the evictions that still exist. The whole history is in the database of `unmoor serve`: use --server.';

interface Flags extends Pick<HistoryQuery, 'cluster' | 'placement' | 'since' | 'limit'> {
  output?: 'json' | 'csv';
}

function since(text: string): string {
  const time = sinceTime(text, Date.now());
  if (time === undefined) throw new InvalidArgumentError(`Write ${SINCE_FORMS}.`);
  return time;
}

export const EXAMPLES = ['unmoor history --cluster east-1 --since 24h', 'unmoor history -o csv > evictions.csv'];

export function define(command: Command): void {
  command
    .option('--cluster <name>', 'only this cluster', nonEmpty)
    .option('--placement <name>', 'only this placement, as name or namespace/name', nonEmpty)
    .option('--since <when>', SINCE_FORMS, since)
    .option(
      '--limit <number>',
      `only the newest (default: ${TABLE_ROWS} in a table, else ${MAX_ENTRIES})`,
      wholeNumber(1, MAX_ENTRIES),
    )
    .addOption(outputOption('json', 'csv'))
    .action((flags: Flags) => withClient(command, (client, { isDirect }) => history(client, isDirect, flags)));
}

async function history(client: UnmoorClient, isDirect: boolean, flags: Flags): Promise<void> {
  if (isDirect) note(NO_DATABASE);
  const { cluster, placement, since, output, limit } = flags;
  const maxEntries = limit ?? (output ? MAX_ENTRIES : TABLE_ROWS);
  const items: HistoryEntry[] = [];
  let isTruncated = false;
  for await (const page of historyPages(client, { cluster, placement, since, limit: maxEntries })) {
    if (output === 'csv') await printRaw(historyAsCsv(page.items, { header: page.isFirst }));
    else items.push(...page.items);
    isTruncated = page.hasMore;
  }

  if (output === 'json') printJson({ items });
  else if (items.length > 0) printEntries(items);
  else if (!output) note(`No history matches${(await suggestFilterName(client, cluster, placement)) || '.'}`);
  if (limit === undefined && isTruncated)
    note(`These are the newest ${maxEntries}; narrow with --since, or see --limit.`);
}

async function suggestFilterName(client: UnmoorClient, cluster?: string, placement?: string): Promise<string> {
  const ref = placement === undefined ? undefined : refOf(placement);
  const suggestion = ref && (await suggestName(client, kindsIn(ref.namespace).placement, ref));
  return suggestion || (cluster === undefined ? '' : suggestName(client, MEMBER, { name: cluster }));
}

function printEntries(entries: readonly HistoryEntry[]): void {
  printTable(
    ['Time (UTC)', 'Event', 'Code', 'Placement', 'Cluster', 'By', 'Message'],
    entries.map(({ at, event, code, placement, cluster, requestedBy, message, reason }) => [
      at.slice(0, 19).replace('T', ' '),
      statusCell(event),
      code,
      placement,
      cluster,
      requestedBy,
      reason ? `${message} [reason: ${reason}]` : message,
    ]),
  );
}
