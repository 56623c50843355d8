import { stringify } from 'csv-stringify/sync';
import type { HistoryEntry } from '#api/history';

const COLUMNS = 'at kind namespace name event code placement cluster requestedBy reason message budgets spec'.split(
  ' ',
);

/** A cell that a spreadsheet would take for a formula gets a leading apostrophe. */
export function historyAsCsv(entries: readonly HistoryEntry[], { header = true } = {}): string {
  return stringify([...entries], {
    header,
    columns: COLUMNS,
    escape_formulas: true,
    // Where the list separator is ";", an unquoted cell would split there and could start a formula.
    quoted_match: /[;\t\r]/,
    // Spreadsheets skip leading blanks before they look for a formula.
    cast: { string: (text) => text.trimStart().replace(/(?![\t\n])\p{Cc}/gu, '\uFFFD') },
  });
}
