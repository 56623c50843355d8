// The fleet on its way to the thread that makes plans.
import { Fleet, FLEET_TABLES, type FleetTable } from '#fleet/fleet';
import type { Checkpoint } from '#services/write-service';
import { batchesOf, itemsIn, type Batch } from '../workers/batches.js';

export interface FleetCopy {
  readonly mode: Fleet['mode'];
  readonly updateRunsProblem?: string;
  readonly nowMs: number;
  readonly batches: { table: FleetTable; rows: Batch<[string, unknown]> }[];
}

export async function copyOf(fleet: Fleet, nowMs: number, checkpoint: Checkpoint): Promise<FleetCopy> {
  // Rows are replaced and never changed, so taking them all before the first pause gives the fleet of one moment.
  const tables = FLEET_TABLES.map((table) => [table, fleet[table].entries()] as const);
  const copy: FleetCopy = { mode: fleet.mode, updateRunsProblem: fleet.updateRunsProblem, nowMs, batches: [] };
  for (const [table, entries] of tables) {
    for (const rows of batchesOf<[string, unknown]>(entries)) {
      copy.batches.push({ table, rows });
      await checkpoint();
    }
  }
  return copy;
}

/** Empties the copy as it goes, so that its bytes can be freed while the plan is made. */
export function fleetOf({ mode, updateRunsProblem, nowMs, batches }: FleetCopy): Fleet {
  const fleet = new Fleet(mode, { frozenAtMs: nowMs });
  fleet.updateRunsProblem = updateRunsProblem;
  for (const { table, rows } of batches.splice(0)) fleet.setRows(table, itemsIn(rows));
  return fleet;
}
