import type { Health } from '#api/codes';
import { BUDGET, LEDGER, MEMBER_BUDGET, NAMESPACED_BUDGET, type Kind } from '#api/kind';
import type { DisruptionBudget } from '#api/kinds/budget';
import type { DisruptionLedger } from '#api/kinds/ledger';
import type { MemberDisruptionBudget } from '#api/kinds/member-budget';
import { keyOf, refOf, type ObjectRef, type Stored } from '#api/object';
import { compareText } from '#api/words';
import { idOf } from '#engine/budgets';
import { isSameState, readBinding, withOwnClock, type BindingFacts } from './binding.js';
import { readBudget, readKubeFleetBudget, selectsPlacement, type BudgetFacts } from './budget.js';
import { Heartbeats } from './heartbeats.js';
import {
  BINDING,
  KUBEFLEET_BUDGET,
  MEMBER,
  NAMESPACED_BINDING,
  NAMESPACED_PLACEMENT,
  NAMESPACED_UPDATE_RUN,
  PLACEMENT,
  UPDATE_RUN,
  type Binding,
} from './kinds.js';
import { MemberHealth } from './member-health.js';
import { readMember, zoneOf, type MemberFacts } from './member.js';
import { readPlacement, type PlacementFacts } from './placement.js';
import { Table } from './table.js';
import { readActiveUpdateRun, type ActiveUpdateRun } from './update-run.js';

/** Whose standing a change may have altered. */
export interface Touched {
  readonly placements?: readonly (string | undefined)[];
  /** A member came or went, or its labels, taints or health changed. */
  readonly members?: boolean;
}

export const FLEET_KINDS: readonly Kind[] = [
  MEMBER,
  PLACEMENT,
  NAMESPACED_PLACEMENT,
  BINDING,
  NAMESPACED_BINDING,
  UPDATE_RUN,
  NAMESPACED_UPDATE_RUN,
  BUDGET,
  NAMESPACED_BUDGET,
  KUBEFLEET_BUDGET,
  MEMBER_BUDGET,
  LEDGER,
];

/** No placement has this key. */
const BY_SELECTOR = '*';
/** No namespace has this name. */
const ANY_NAMESPACE = '*';

export interface FleetOptions {
  /** The clock of a process that watches the fleet, and so can time what it sees for itself. */
  readonly now?: () => number;
  /** For a forecast, in which members stay as healthy as they are at this time. */
  readonly frozenAtMs?: number;
}

function same<Facts extends object>(a: Facts | undefined, b: Facts | undefined): boolean {
  const text = (facts?: Facts): string => JSON.stringify(facts && { ...facts, version: undefined });
  return text(a) === text(b);
}

/** The fleet in memory: only the facts that decisions use, indexed for them. */
export class Fleet {
  readonly members = new Table<MemberFacts>({});
  readonly placements = new Table<PlacementFacts, 'namespace' | 'carries' | 'policy'>({
    namespace: ({ key }) => refOf(key).namespace,
    carries: ({ carries }) => (carries?.mayCarryOthers ? ANY_NAMESPACE : carries?.names),
    policy: ({ policy }) => policy,
  });
  readonly bindings = new Table<BindingFacts, 'placement' | 'cluster' | 'namespacedOn' | 'leaving'>({
    placement: (binding) => binding.placement,
    cluster: (binding) => binding.slot,
    namespacedOn: (binding) => (binding.namespace ? binding.slot : undefined),
    leaving: (binding) => (binding.leaving ? binding.placement : undefined),
  });
  readonly budgets = new Table<BudgetFacts, 'placement'>({ placement: (budget) => budget.placement ?? BY_SELECTOR });
  readonly updateRuns = new Table<ActiveUpdateRun, 'placement'>({ placement: (run) => run.placement });
  readonly memberBudgets = new Table<Stored<MemberDisruptionBudget>>({});
  readonly ledgers = new Table<Stored<DisruptionLedger>, 'placement' | 'owed'>({
    placement: ({ spec }) => spec.placement,
    owed: ({ spec }) => (spec.serving ? spec.placement : undefined),
  });

  /** Why `updateRuns` may lack some. */
  updateRunsProblem?: string;
  /** By kind of budget: when its CRD was last created or removed, which deletes every budget of the kind. */
  readonly crdChangedAtMs = new Map<string, number>();
  readonly health: MemberHealth;
  readonly heartbeats?: Heartbeats;

  private zones?: ReadonlyMap<string, readonly string[]>;

  constructor(
    readonly mode: 'embedded' | 'kubernetes',
    private readonly options: FleetOptions = {},
  ) {
    const heartbeats = (this.heartbeats = options.now && new Heartbeats());
    this.health = new MemberHealth(this.members, {
      embedded: mode === 'embedded',
      heartbeats,
      frozenAtMs: options.frozenAtMs,
    });
  }

  /**
   * Undefined removes the object. Kinds that are not part of the fleet are ignored. `afterGap` says that changes to
   * the object may have been missed, as when its kind is listed again.
   */
  set(kind: Kind, ref: ObjectRef, object: Stored | undefined, afterGap = false): Touched {
    const key = keyOf(ref);
    const read = <Facts>(reader: (object: never) => Facts): Facts | undefined => object && reader(object as never);
    switch (kind.kind) {
      case MEMBER.kind:
        return this.setMember(key, read(readMember));
      case PLACEMENT.kind:
      case NAMESPACED_PLACEMENT.kind: {
        const placement = read(readPlacement);
        return same(this.placements.set(key, placement), placement) ? {} : { placements: [key] };
      }
      case BINDING.kind:
      case NAMESPACED_BINDING.kind:
        return this.setBinding(key, read(readBinding), afterGap);
      case UPDATE_RUN.kind:
      case NAMESPACED_UPDATE_RUN.kind: {
        const run = read(readActiveUpdateRun);
        const old = this.updateRuns.set(key, run);
        return same(old, run) ? {} : { placements: [old?.placement, run?.placement] };
      }
      case BUDGET.kind:
      case NAMESPACED_BUDGET.kind:
        return this.setBudget(
          idOf({ ...ref, kind: kind.kind }),
          read((budget: Stored<DisruptionBudget>) => readBudget(kind, budget)),
        );
      case KUBEFLEET_BUDGET.kind:
        return this.setBudget(idOf({ ...ref, kind: kind.kind }), read(readKubeFleetBudget));
      case MEMBER_BUDGET.kind:
        this.memberBudgets.set(key, object as Stored<MemberDisruptionBudget> | undefined);
        return {};
      case LEDGER.kind: {
        const ledger = object as Stored<DisruptionLedger> | undefined;
        const placement = this.ledgers.set(key, ledger)?.spec.placement;
        // A carrier whose copy is reserved is not counted on to keep its namespace.
        return {
          placements: [
            placement,
            ledger?.spec.placement,
            ...this.dependingOnCarrier(ledger?.spec.placement ?? placement),
          ],
        };
      }
      default:
        return {};
    }
  }

  /** Takes a version of a binding that is older than the one held. If its state differed, the present one is younger than it seemed. */
  noteSkipped(binding: Stored<Binding>): void {
    const key = keyOf(binding.metadata);
    const [held, nowMs] = [this.bindings.get(key), this.options.now?.()];
    if (!held || nowMs === undefined || held.generation !== binding.metadata.generation) return;
    if (isSameState(held, readBinding(binding))) return;
    const servingSinceMs = held.servingSinceMs === undefined ? undefined : nowMs;
    this.bindings.set(
      key,
      withOwnClock(
        { ...held, servingSinceMs, failedAtMs: held.mayServe ? undefined : held.failedAtMs },
        undefined,
        nowMs,
      ),
    );
  }

  private setBinding(key: string, reported: BindingFacts | undefined, afterGap: boolean): Touched {
    const [old, nowMs] = [this.bindings.get(key), this.options.now?.()];
    const binding =
      reported && nowMs !== undefined ? withOwnClock(reported, afterGap ? undefined : old, nowMs) : reported;
    this.bindings.set(key, binding);
    if (old && same(old, binding)) return {};
    return { placements: [old?.placement, binding?.placement, ...this.sharingNamespace(old, binding)] };
  }

  /** The other placements whose evictions depend on this binding, since one lives in a namespace that the other carries. */
  private sharingNamespace(old: BindingFacts | undefined, binding: BindingFacts | undefined): string[] {
    const { namespace, placement } = binding ?? old ?? {};
    if (!namespace) return this.dependingOnCarrier(placement);
    const stays = old && binding && old.leaving === binding.leaving && old.wanted === binding.wanted;
    return stays ? [] : this.possibleCarriersOf(namespace).map(({ key }) => key);
  }

  private dependingOnCarrier(placement = ''): string[] {
    return (this.placements.get(placement)?.carries?.names ?? [])
      .filter((name) => this.placements.has('namespace', name))
      .flatMap((name) => [...this.possibleCarriersOf(name), ...this.placements.by('namespace', name)])
      .map(({ key }) => key);
  }

  private possibleCarriersOf(namespace: string): PlacementFacts[] {
    return [namespace, ANY_NAMESPACE].flatMap((each) => this.placements.by('carries', each));
  }

  private setMember(name: string, member: MemberFacts | undefined): Touched {
    const old = this.members.set(name, member);
    this.health.invalidate();
    if (this.options.now) this.heartbeats?.observe(name, old, member, this.options.now());
    // Health also changes with time alone, so whoever cares tracks it through healthOf.
    const unchanged = old && member && same([old.labels, old.taints], [member.labels, member.taints]);
    if (!unchanged) this.zones = undefined;
    return unchanged ? {} : { members: true, placements: this.bindings.by('cluster', name).map((b) => b.placement) };
  }

  private setBudget(id: string, budget: BudgetFacts | undefined): Touched {
    const old = this.budgets.get(id);
    if (old && same(old, budget)) return {};
    this.budgets.set(id, budget);
    return { placements: [old, budget].flatMap((each) => (each ? this.selectedBy(each) : [])).map(({ key }) => key) };
  }

  budgetsOf(placement: PlacementFacts): BudgetFacts[] {
    const bySelector = this.budgets
      .by('placement', BY_SELECTOR)
      .filter((budget) => selectsPlacement(budget, placement));
    return [...this.budgets.by('placement', placement.key), ...bySelector];
  }

  selectedBy(budget: BudgetFacts): PlacementFacts[] {
    if (budget.selector)
      return [...this.placements.values()].filter((placement) => selectsPlacement(budget, placement));
    const named = this.placements.get(budget.placement ?? BY_SELECTOR);
    return named ? [named] : [];
  }

  healthOf(cluster: string, nowMs: number): Health {
    return this.health.of(cluster, nowMs);
  }

  /** The members' names by zone, both in order. Those with no zone are under "". */
  membersByZone(): ReadonlyMap<string, readonly string[]> {
    if (this.zones) return this.zones;
    const zones = new Map<string, string[]>();
    const members = [...this.members.values()].sort(
      (a, b) => compareText(zoneOf(a), zoneOf(b)) || compareText(a.name, b.name),
    );
    for (const member of members) {
      if (!zones.has(zoneOf(member))) zones.set(zoneOf(member), []);
      zones.get(zoneOf(member))?.push(member.name);
    }
    return (this.zones = zones);
  }

  /** A copy that can be changed freely, whose members stay as healthy as they are now. */
  clone(nowMs: number): Fleet {
    const copy = new Fleet(this.mode, { frozenAtMs: nowMs });
    copy.updateRunsProblem = this.updateRunsProblem;
    copy.updateRuns.copyFrom(this.updateRuns);
    copy.members.copyFrom(this.members);
    copy.placements.copyFrom(this.placements);
    copy.bindings.copyFrom(this.bindings);
    copy.budgets.copyFrom(this.budgets);
    copy.memberBudgets.copyFrom(this.memberBudgets);
    copy.ledgers.copyFrom(this.ledgers);
    return copy;
  }
}
