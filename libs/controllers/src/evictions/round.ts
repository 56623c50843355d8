import { ApiError, failedWith, unless } from '#api/errors';
import { LEDGER } from '#api/kind';
import { refOf } from '#api/object';
import { clip } from '#api/words';
import { recover } from '#engine/recovery';
import { BINDING, kindsIn } from '#fleet/kinds';
import { namespaceUseOf } from '#fleet/namespaces';
import { deleteAsSeen } from '#store/port';
import type { Context } from '../context.js';
import type { Gates } from '../gates/gates.js';
import { record, sameEntries, type Ledger } from '../ledgers.js';
import { allOf } from '../runtime.js';
import { fence, fenceExactly } from '../view/touch.js';
import { sortOutFound } from './found.js';
import type { Look } from './look.js';
import { alreadySays, report } from './status.js';
import { takeTurns, type Granted, type Turn } from './turns.js';

/** Decide, record, claim, delete, report. It may stop at any await, and the next round finds what is left. */
export async function runRound(context: Context, gates: Gates, look: Look): Promise<'done' | 'again'> {
  const { ledger, nowMs } = look;
  const key = look.snapshot.name;
  const { namespace } = refOf(key);

  const found = await sortOutFound(context, look);
  if (found.unfenced.length > 0 || look.abandoned.length > 0) {
    await allOf(found.unfenced.map((claim) => fence(context.store, kindsIn(namespace).binding, claim, namespace)));
    await allOf(look.abandoned.map((abandoned) => discard(context, abandoned, namespace)));
    if (found.unfenced.length > 0) return 'again';
  }

  const readingsFor = gates.take(look.snapshot, ledger?.stored);
  const turns = takeTurns(context.view, recover(found.snapshot, nowMs), found.undecided, nowMs, readingsFor);

  await fenceOtherCarriers(context, look, turns.granted);
  let stored = ledger?.stored;
  if (ledger && !sameEntries(stored?.spec, turns.snapshot.ledger))
    stored = await record(context, ledger, turns.snapshot.ledger);

  // A refusal may rest on a grant of this round, so it is reported only once every grant has held.
  const carrying = [...found.standing, ...turns.granted].map((granted) => carryOut(context, granted, namespace));
  await allOf(carrying);
  gates.ask(turns.snapshot, stored, turns.asking);
  await answer(context, turns.answered);
  const trouble = (await Promise.all(carrying)).find(Boolean);
  if (trouble) throw new ApiError('Forbidden', trouble);
  return turns.deferred && turns.granted.length + found.standing.length > 0 ? 'again' : 'done';
}

/**
 * A carrier may go because another keeps its namespace on the cluster. The two have different ledgers, so each could be
 * granted on the strength of the other. Changing the other's version makes its delete fail, or fails if that came first.
 */
function fenceOtherCarriers({ store, view }: Context, { placement }: Look, granted: readonly Granted[]): Promise<void> {
  const others = granted
    .filter(({ eviction }) => !eviction.spec.force)
    .flatMap(
      ({ reservation: { copy, slot } }) => namespaceUseOf(view.fleet, placement, { uid: copy.uid, slot }).otherCarriers,
    );
  return allOf(
    others.map(({ name, version }) =>
      view.keep(BINDING, fenceExactly(store, BINDING, { name, resourceVersion: version })),
    ),
  );
}

/** Gives why the API server refuses the delete, if it does. The grant then stands, to be tried again. */
async function carryOut(
  context: Context,
  { eviction, reservation }: Granted,
  namespace: string | undefined,
): Promise<string | undefined> {
  const { copy: claim, verdict: explanation } = reservation;
  const claimed = await report(context, eviction, { phase: 'Evicting', explanation, claim });
  const { name, uid, resourceVersion } = claim;
  let trouble: string | undefined;
  try {
    await unless(
      context.store.delete(kindsIn(namespace).binding, { name, namespace }, { uid, resourceVersion }),
      'NotFound',
    );
  } catch (error) {
    // A conflict may be our own earlier delete, so it is left to the next round's look.
    if (!failedWith(error, 'Forbidden', 'Invalid')) throw error;
    trouble = `binding ${name} cannot be deleted: ${clip(error.message, 1000)}`;
  }
  await report(context, claimed, { phase: trouble ? 'Evicting' : 'Evicted', explanation, trouble });
  return trouble;
}

export function answer(context: Context, turns: readonly Turn[]): Promise<void> {
  const news = turns.filter(({ eviction, verdict }) => !alreadySays(eviction, verdict));
  return allOf(news.map(({ eviction, verdict }) => unless(report(context, eviction, verdict), 'NotFound')));
}

async function discard({ store }: Context, ledger: Ledger, namespace: string | undefined): Promise<void> {
  await allOf(
    (ledger.spec.reservations ?? []).map(({ copy }) => fence(store, kindsIn(namespace).binding, copy, namespace)),
  );
  await deleteAsSeen(store, LEDGER, ledger);
}
