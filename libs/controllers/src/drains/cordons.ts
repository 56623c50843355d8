import { failedWith } from '#api/errors';
import { isDrainFinished } from '#api/codes';
import { DRAIN, LEDGER, MEMBER_BUDGET } from '#api/kind';
import type { LedgerEntries, Outage, Reservation } from '#api/kinds/ledger';
import { byAge, editionOf } from '#api/object';
import { clip } from '#api/words';
import { release, reservationOf, reserve, withdraw } from '#engine/ledger';
import { recover } from '#engine/recovery';
import type { Snapshot } from '#engine/snapshot';
import { signature } from '#fleet/cordon-signature';
import { BINDING, MEMBER, NAMESPACED_BINDING } from '#fleet/kinds';
import { judgeCordon, memberSnapshot } from '#fleet/member-budgets';
import { MEMBER_LEDGER, openOutage, updateOutages } from '#fleet/outages';
import { cordonPatch, isCordoned } from '#fleet/taints';
import type { Context, Controller } from '../context.js';
import { hasRoom, isRecent, record, sameEntries } from '../ledgers.js';
import { allOf } from '../runtime.js';
import { fence } from '../view/touch.js';
import type { Drain } from '../view/view.js';
import { WorkQueue } from '../work-queue.js';

/** A window opens, or a zone settles, with no event. */
const RECHECK_MS = 1000;
/** Changes this close together share one check of the clusters that are coming back. */
const COALESCE_MS = 50;

/** Cordons the clusters whose turn has come, by the same protocol as evictions: look, decide, record, act.
 * It is the only writer of the member ledger, so it also records when a cluster is back in service. */
export class CordonController implements Controller {
  /** By cluster: why the API server refused its last cordon. */
  readonly refused = new Map<string, string>();
  private readonly queue: WorkQueue;

  constructor(private readonly context: Context) {
    const { view, runtime, signal } = context;
    this.queue = new WorkQueue({ subject: 'ledger', concurrency: 1, runtime, signal, work: () => this.attend() });
    view.on('touched', signal, ({ members }) => {
      if (members) this.queue.add(MEMBER_LEDGER);
    });
    // The barrier writes to drains and member budgets. Waking on its nonces would spin, and starve the drains' own writes.
    let known = '';
    view.on('set', signal, (kind, { name }) => {
      const gist = kind === DRAIN || kind === MEMBER_BUDGET ? this.gist() : known;
      if (gist !== known || (kind === LEDGER && name === MEMBER_LEDGER)) this.queue.add(MEMBER_LEDGER);
      known = gist;
      const mayBringBack = [MEMBER, DRAIN, BINDING, NAMESPACED_BINDING].some((each) => each === kind);
      if (mayBringBack && this.isAnyReturning()) this.queue.addAfter(MEMBER_LEDGER, COALESCE_MS);
    });
    this.queue.add(MEMBER_LEDGER);
  }

  stopped(): Promise<void> {
    return this.queue.stopped();
  }

  /** Oldest drain first. */
  private requests(): { drain: Drain; cluster: string }[] {
    const { fleet, drains } = this.context.view;
    return [...drains.values()]
      .filter(({ spec, metadata }) => !spec.paused && !metadata.deletionTimestamp)
      .sort(byAge)
      .flatMap((drain) =>
        (drain.status?.clusters ?? [])
          .filter(({ phase }) => phase === 'Cordoning')
          .map(({ name }) => ({ drain, cluster: name })),
      )
      .filter(({ cluster }) => !isCordoned(fleet.members.get(cluster)));
  }

  /** All that a look reads of drains and member budgets. */
  private gist(): string {
    const budgets = [...this.context.view.fleet.memberBudgets.values()].map(editionOf);
    const draining = [...this.context.view.drains.values()]
      .flatMap((drain) => (isDrainFinished(drain) ? [] : (drain.status?.clusters ?? [])))
      .flatMap(({ name, phase }) => (phase === 'Draining' ? name : []));
    return JSON.stringify([
      budgets,
      draining,
      this.requests().map(({ drain, cluster }) => [editionOf(drain), cluster]),
    ]);
  }

  private isAnyReturning(): boolean {
    const { fleet } = this.context.view;
    return (
      fleet.ledgers.get(MEMBER_LEDGER)?.spec.outages?.some(({ cluster }) => !isCordoned(fleet.members.get(cluster))) ??
      false
    );
  }

  private outagesOf(ledger: LedgerEntries, nowMs: number): Outage[] {
    const { fleet, drains } = this.context.view;
    return updateOutages(fleet, [...drains.values()], ledger, nowMs);
  }

  private isIdle(): boolean {
    const { view, runtime } = this.context;
    const entries = view.fleet.ledgers.get(MEMBER_LEDGER)?.spec;
    if (this.requests().length > 0 || entries?.reservations) return false;
    if (!sameEntries(entries, { ...entries, outages: this.outagesOf(entries ?? {}, runtime.now()) })) return false;
    return (
      !entries?.evicted ||
      sameEntries(entries, recover(memberSnapshot(view.fleet, runtime.now()), runtime.now()).ledger)
    );
  }

  private forgetStaleRefusals(): void {
    const wanted = new Set(this.requests().map(({ cluster }) => cluster));
    for (const cluster of this.refused.keys()) if (!wanted.has(cluster)) this.refused.delete(cluster);
  }

  private async attend(): Promise<number | undefined> {
    const { store, view, runtime, signal } = this.context;
    await view.whenSynced(signal);
    this.forgetStaleRefusals();
    if (this.isIdle()) return this.isAnyReturning() ? runtime.now() + RECHECK_MS : undefined;

    const stored = await view.keep(LEDGER, store.get(LEDGER, { name: MEMBER_LEDGER }));
    // Only a record whose uncordon was seen before this barrier can be closed, and that depends on the bindings.
    const mayClose = stored?.spec.outages?.some(({ uncordonedAt }) => uncordonedAt !== undefined);
    // A nonce on a reserved member would fence its cordon.
    await allOf([
      view.fresh(MEMBER, { readOnly: Boolean(stored?.spec.reservations) }),
      view.fresh(MEMBER_BUDGET),
      view.fresh(DRAIN),
      ...(mayClose ? [view.fresh(BINDING), view.fresh(NAMESPACED_BINDING)] : []),
    ]);
    while (view.mustReadCrds) await view.readCrds();
    await view.whenSynced(signal);
    const nowMs = runtime.now();
    const requests = this.requests();
    const found = this.sortOut(memberSnapshot(view.fleet, nowMs, stored?.spec ?? {}), requests, nowMs);

    const outages = this.outagesOf(found.snapshot.ledger, nowMs);
    let snapshot = recover(memberSnapshot(view.fleet, nowMs, { ...found.snapshot.ledger, outages }), nowMs);
    for (const { drain, cluster } of requests) {
      // Each cordon wakes the next pass.
      if (!hasRoom(snapshot.ledger)) break;
      const target = snapshot.copies.find(({ slot }) => slot === cluster);
      if (!target || snapshot.ledger.reservations?.some(({ slot }) => slot === cluster)) continue;
      const { refusal, explanation } = judgeCordon(
        view.fleet,
        snapshot,
        target,
        nowMs,
        drain.metadata.creationTimestamp,
      );
      if (refusal && !drain.spec.force) continue;
      const holder = { name: drain.metadata.name, uid: drain.metadata.uid };
      // Without the budgets' standings, which nothing reads back and nothing bounds.
      const verdict = { code: refusal ? 'Forced' : explanation.code, message: explanation.message } as const;
      const grant = { holder, target, verdict };
      snapshot = reserve(snapshot, grant, nowMs);
      found.standing.push(reservationOf(grant, nowMs));
      const member = view.fleet.members.get(cluster);
      if (member && !outages.some((outage) => outage.cluster === cluster))
        outages.push(openOutage(view.fleet, member, nowMs));
    }

    const entries = { ...snapshot.ledger, outages };
    if (!sameEntries(stored?.spec, entries)) await record(this.context, { name: MEMBER_LEDGER, stored }, entries);
    await allOf([
      ...found.standing.map((each) => this.cordon(each)),
      ...found.unfenced.map(({ copy }) => fence(store, MEMBER, copy)),
    ]);
    return runtime.now() + (found.unfenced.length > 0 ? 0 : RECHECK_MS);
  }

  private sortOut(
    seen: Snapshot,
    requests: readonly { drain: Drain; cluster: string }[],
    nowMs: number,
  ): { snapshot: Snapshot; standing: Reservation[]; unfenced: Reservation[] } {
    const found = { snapshot: seen, standing: [] as Reservation[], unfenced: [] as Reservation[] };
    for (const reservation of seen.ledger.reservations ?? []) {
      const { slot, holder, copy } = reservation;
      const member = this.context.view.fleet.members.get(slot);
      const wanted = requests.some(({ drain, cluster }) => cluster === slot && drain.metadata.uid === holder.uid);
      if (member?.version !== copy.resourceVersion)
        found.snapshot = (isCordoned(member) ? release : withdraw)(found.snapshot, reservation);
      else found[wanted && isRecent(reservation, nowMs) ? 'standing' : 'unfenced'].push(reservation);
    }
    return found;
  }

  /** The version check both keeps the taints that others add meanwhile, and lets a reservation be fenced. */
  private async cordon({ slot: name, copy: { resourceVersion }, holder }: Reservation): Promise<void> {
    const { store, view, runtime } = this.context;
    const member = view.fleet.members.get(name);
    if (member?.version !== resourceVersion) return;
    const reason = view.drains.get(holder.name)?.spec.reason;
    const metadata = {
      resourceVersion,
      annotations: signature(true, holder.name, member.generation, runtime.now(), reason),
    };
    try {
      await view.keep(MEMBER, store.patch(MEMBER, { name }, { metadata, spec: cordonPatch(member, true) }));
      this.refused.delete(name);
    } catch (error) {
      if (failedWith(error, 'Forbidden', 'Invalid'))
        this.refused.set(name, `${name} cannot be cordoned: ${clip(error.message, 1000)}`);
      throw error;
    }
  }
}
