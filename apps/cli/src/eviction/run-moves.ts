// Carries out a rebalance's moves, wave by wave, each as an eviction with `toClusterName`.
import type { Code } from '#api/codes';
import { EVICTION } from '#api/kind';
import { refOf } from '#api/object';
import type { PlannedMove } from '#api/rebalance-plan';
import type { UnmoorClient } from '#api/unmoor-client';
import { note } from '../output/print.js';
import { evictionOf, type EvictionFlags } from './eviction-flags.js';
import { waitForDecision } from './wait-for-decision.js';

/** The history keeps the record of each move for longer. */
const TTL_MS = 24 * 3_600_000;

export interface MoveFlags extends Pick<EvictionFlags, 'wait' | 'reason' | 'pickupTimeout'> {
  maxConcurrentEvictions: number;
}

export interface MoveResult extends PlannedMove {
  outcome: 'Moved' | 'Refused' | 'Cancelled' | 'NotStarted';
  code?: Code;
  message?: string;
}

export async function runMoves(
  client: UnmoorClient,
  moves: readonly PlannedMove[],
  { maxConcurrentEvictions, wait, reason, pickupTimeout }: MoveFlags,
  interrupted: AbortSignal,
): Promise<MoveResult[]> {
  const results = moves.map((move): MoveResult => ({ ...move, outcome: 'NotStarted' }));
  /** Their later moves were planned on a move that did not happen. */
  const refused = new Set<string>();
  /** After an error the moves under way are followed to their end, so that none is left with nobody watching. */
  const errors: unknown[] = [];
  let isUnanswered = false;
  let ended = 0;

  const run = async (result: MoveResult): Promise<void> => {
    const { placement, from, to } = result;
    if (interrupted.aborted || isUnanswered || errors.length > 0 || refused.has(placement)) return;
    const eviction = evictionOf(refOf(placement), { from, to, wait, reason, pickupTimeout, ttl: TTL_MS });
    const options = { interrupted, pickupTimeoutMs: pickupTimeout, quiet: true };
    const status = (await waitForDecision(client, await client.create(EVICTION, eviction), options))?.status;
    isUnanswered ||= !status;
    result.outcome = !status ? 'Cancelled' : status.phase === 'Evicted' ? 'Moved' : 'Refused';
    [result.code, result.message] = [status?.code, status?.message];
    if (result.outcome !== 'Moved') refused.add(placement);
    if (status) note(`${++ended}/${moves.length} ${placement}: ${from} → ${to}: ${result.outcome}`);
  };

  for (const wave of new Set(moves.map((move) => move.wave))) {
    // The workers share one iterator, so each move is taken once.
    const queue = results.filter((result) => result.wave === wave).values();
    const work = async (): Promise<void> => {
      for (const result of queue) await run(result).catch((error: unknown) => errors.push(error));
    };
    await Promise.all(Array.from({ length: maxConcurrentEvictions }, work));
  }
  if (errors.length > 0) throw errors[0];
  return results;
}
