import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { BudgetRow } from '#api/overview';
import { countOf } from '#api/words';
import { ExpandableList } from './components/expandable-list.js';
import { availableOf, Headroom } from './components/headroom.js';
import { EmptyState, Section } from './components/section.js';
import { byId, matches, type GridData } from './search.js';

function scopeOf({ kind, unit, name, placements, tightest }: BudgetRow): string {
  if (unit !== 'copies') return unit === 'pods' ? 'pods across clusters' : 'member clusters';
  const owner = kind.startsWith('ClusterResourcePlacement') ? "KubeFleet's" : '';
  const guards = placements === 1 ? tightest : `${countOf(placements ?? 0, 'placement')}, tightest ${tightest ?? ''}`;
  return [owner, placements === 0 || guards === name ? '' : guards].filter(Boolean).join(' · ');
}

function Budget({ budget }: { budget: BudgetRow }): VNode {
  const { name, kind, unit, allowed, required, refusal, warnsOnly, placements } = budget;
  return (
    <li>
      <div class="line">
        <b title={kind}>{name}</b>
        <small>{scopeOf(budget)}</small>
        {warnsOnly && <span class="tag plain">only warns</span>}
        {allowed !== undefined && (
          <span class={`tag end ${allowed > 0 ? 'free' : 'held'}`}>{allowed || 'none'} may go</span>
        )}
      </div>
      {allowed === undefined ? (
        <small>{placements === 0 ? 'It applies to no placement.' : 'Not counted yet.'}</small>
      ) : (
        <div class="line">
          <Headroom {...budget} />
          <small>
            {availableOf(budget)} {unit} available{required ? `, ${required} required` : ''}
          </small>
        </div>
      )}
      {refusal && <p class="why">{refusal}</p>}
    </li>
  );
}

interface Props {
  budgets: readonly BudgetRow[];
  search: string;
  shown: GridData;
}

/** A search keeps the budgets whose name matches, and those that apply to what the grid shows. */
export function Budgets({ budgets, search, shown }: Props): VNode {
  const tightestFirst = useMemo(
    () => budgets.toSorted((a, b) => (a.allowed ?? Infinity) - (b.allowed ?? Infinity) || byId(a, b)),
    [budgets],
  );
  const applying = useMemo(() => new Set(shown.placements.flatMap((placement) => placement.budgets)), [shown]);
  const found = tightestFirst.filter(
    ({ id, name, unit }) =>
      matches(search, name) || applying.has(id) || (unit === 'clusters' && shown.clusters.length > 0),
  );
  const exhausted = budgets.filter(({ allowed }) => allowed === 0).length;
  const summary = exhausted > 0 ? `${exhausted} of ${budgets.length} allow nothing` : 'tightest first';
  return (
    <Section title="Budgets" aside={budgets.length > 0 && <small>{summary}</small>}>
      {budgets.length === 0 && (
        <EmptyState title="No budgets">
          Nothing limits an eviction. Apply a DisruptionBudget, or start the hub with <code>--default-budget</code>.
        </EmptyState>
      )}
      {budgets.length > 0 && found.length === 0 && (
        <EmptyState title="No budget matches">None has that name, or guards what the search found.</EmptyState>
      )}
      <ExpandableList of={found} first={6} class="items">
        {(budget) => <Budget key={budget.id} budget={budget} />}
      </ExpandableList>
    </Section>
  );
}
