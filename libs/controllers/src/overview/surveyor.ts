import { DRAIN, EVICTION, LEDGER, MEMBER_BUDGET } from '#api/kind';
import type { ClusterColumn, Mark, Overview } from '#api/overview';
import { MEMBER_LEDGER } from '#fleet/outages';
import { placementBudgetRows, rowFromStatus } from '#fleet/overview/budgets';
import { columnOf, currentMembers, reasonOfCordon } from '#fleet/overview/clearance';
import { surveyPlacement, type PlacementSurvey } from '#fleet/overview/placement';
import type { Context } from '../context.js';
import { clustersCleaningUp, drainRows, unforeseenBlockers } from './drains.js';
import { paced } from './pace.js';

const FORGET_AFTER_MS = 60_000;

/** Keeps the overview of the fleet while anyone asks for it, working out again only what has changed. */
export class Surveyor {
  /** Rises with each change to an eviction, which history will tell of though the overview may not. */
  evictionsSeen = 0;
  private revision = 0;
  private readonly placements = new Map<string, PlacementSurvey>();
  /** Undefined while nobody asks. */
  private touched?: Set<string | undefined>;
  private membersTouched = false;
  private cordons?: { refused: ReadonlySet<string>; recheckAtMs: number };
  private last?: { overview: Overview; revision: number; recheckAtMs: number };
  private running?: Promise<Overview>;
  private cancelForgetting?: () => void;

  constructor(
    private readonly context: Pick<Context, 'view' | 'runtime' | 'signal'>,
    private readonly isDeciding: () => boolean,
  ) {
    const { view, signal } = context;
    view.on('touched', signal, ({ placements = [], members = false }) => {
      for (const key of placements) this.touched?.add(key);
      this.membersTouched ||= members;
      this.revision++;
    });
    view.on('set', signal, (kind, { name }) => {
      const limitsMembers = kind === MEMBER_BUDGET || (kind === LEDGER && name === MEMBER_LEDGER);
      this.membersTouched ||= limitsMembers;
      if (limitsMembers || kind === DRAIN) this.revision++;
      if (kind === EVICTION) this.evictionsSeen++;
    });
    signal.addEventListener('abort', () => this.cancelForgetting?.());
  }

  /** Gives the same object for as long as nothing has changed. Callers share a survey that is under way. */
  overview(): Promise<Overview> {
    const { last, context } = this;
    this.cancelForgetting?.();
    if (!context.signal.aborted) this.cancelForgetting = context.runtime.after(FORGET_AFTER_MS, () => this.forget());
    if (last?.revision === this.revision && context.runtime.now() < last.recheckAtMs)
      return Promise.resolve(last.overview);
    // The first survey is the long one, and someone is looking at an empty page.
    const hurries = (): boolean => !last && !this.isDeciding();
    return (this.running ??= paced(context, this.survey(), hurries).finally(() => (this.running = undefined)));
  }

  private forget(): void {
    if (this.running) return;
    this.placements.clear();
    this.touched = this.cordons = this.last = undefined;
  }

  /** What changes between two steps is touched again, and so is put right by the next survey. */
  private *survey(): Generator<void, Overview> {
    const { view, runtime } = this.context;
    const { fleet } = view;
    const { revision } = this;
    this.dropStale();

    const keys = [...fleet.placements.values()].map(({ key }) => key).concat(fleet.bindings.groups('placement'));
    for (const key of keys) {
      if (!this.placements.has(key)) this.placements.set(key, yield* surveyPlacement(fleet, key, runtime.now()));
      yield;
    }
    const cordons = (this.cordons ??= yield* this.judgeCordons());
    const names = [...fleet.members.values()].map(({ name }) => name).concat(fleet.bindings.groups('cluster'));
    const stalled = unforeseenBlockers(view.drains.values()).map(({ cluster }) => cluster);
    const refused = new Set([...cordons.refused, ...stalled]);
    const cleaning = clustersCleaningUp(view.drains.values());
    const clusters: ClusterColumn[] = [];
    for (const name of new Set(names)) {
      const marks = this.marksOn(name, refused);
      if (cleaning.has(name)) marks.add('leaving');
      clusters.push(columnOf(fleet, name, marks, runtime.now()));
      yield;
    }

    const surveys = [...this.placements.values()];
    const overview = {
      clusters,
      placements: surveys.flatMap(({ row }) => row ?? []),
      budgets: placementBudgetRows(fleet, this.placements).concat([...fleet.memberBudgets.values()].map(rowFromStatus)),
      drains: drainRows(view.drains.values()),
    };
    const recheckAtMs = surveys.reduce((soonest, each) => Math.min(soonest, each.recheckAtMs), cordons.recheckAtMs);
    this.last = { overview, revision, recheckAtMs };
    return overview;
  }

  private dropStale(): void {
    const nowMs = this.context.runtime.now();
    for (const [key, { row, outlooks, recheckAtMs }] of this.placements) {
      // A last copy needs a spare cluster, and a PickAll budget enough clusters ever to be met.
      const readsOtherMembers =
        row?.available === 1 ||
        (row?.policy === 'PickAll' && [...outlooks.values()].some(({ allowed }) => allowed === 0));
      if ((this.membersTouched && readsOtherMembers) || this.touched?.has(key) || nowMs >= recheckAtMs)
        this.placements.delete(key);
    }
    if (this.membersTouched || nowMs >= (this.cordons?.recheckAtMs ?? 0)) this.cordons = undefined;
    this.touched = new Set();
    this.membersTouched = false;
  }

  private *judgeCordons(): Generator<void, { refused: Set<string>; recheckAtMs: number }> {
    const { view, runtime } = this.context;
    const nowMs = runtime.now();
    const members = currentMembers(view.fleet, nowMs);
    const refused = new Set<string>();
    let recheckAtMs = Infinity;
    for (const { slot } of view.fleet.memberBudgets.size > 0 ? members.copies : []) {
      const reason = reasonOfCordon(view.fleet, members, slot, nowMs);
      if (reason) refused.add(slot);
      recheckAtMs = Math.min(recheckAtMs, reason?.recheckAtMs ?? Infinity);
      yield;
    }
    return { refused, recheckAtMs };
  }

  private marksOn(cluster: string, refused: ReadonlySet<string>): Set<Mark> {
    const marks = this.context.view.fleet.bindings
      .by('cluster', cluster)
      // A binding that has not been judged must not make the answer yes.
      .map(({ placement = '', uid }) => this.placements.get(placement)?.marks.get(uid) ?? 'held');
    return new Set(refused.has(cluster) ? [...marks, 'held'] : marks);
  }
}
