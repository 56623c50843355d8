import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { HistoryEntry, HistoryPage } from '#api/history';
import type { BudgetSummary } from '#api/kinds/eviction';
import { keyOf } from '#api/object';
import { usePolling } from './api/use-polling.js';
import { availableOf } from './components/headroom.js';
import { EmptyState, ErrorMessage, Section } from './components/section.js';
import { timeOf, toneOf } from './labels.js';

const FIRST_LIMIT = 25;
/** The most entries that the history route returns in one page. */
const MAX_LIMIT = 1000;

function numbersOf(budget: BudgetSummary): string {
  const required = budget.required === undefined ? '' : `, ${budget.required} required`;
  return `budget ${keyOf(budget)} saw ${availableOf(budget)} available${required}, ${budget.allowed} allowed`;
}

function Entry({ entry }: { entry: HistoryEntry }): VNode {
  const { at, event, code, message, placement, cluster, requestedBy, reason, budgets = [] } = entry;
  const subject = placement && cluster ? `${placement} from ${cluster}` : (cluster ?? keyOf(entry));
  const byline = [requestedBy, reason && `“${reason}”`].filter(Boolean).join(' · ');
  return (
    <li class={toneOf(event)}>
      <div class="line">
        <span class={`tag ${code === 'Forced' ? 'bad' : toneOf(event)}`}>{event}</span>
        <b>{subject}</b>
        <time class="end" dateTime={at} title={at}>
          {timeOf(at)}
        </time>
      </div>
      <p>
        {code && <code>{code}</code>} {message}
      </p>
      {budgets.map((budget) => (
        <small class="numbers">{numbersOf(budget)}</small>
      ))}
      {byline && <small>{byline}</small>}
    </li>
  );
}

export function Timeline({ cluster, revision }: { cluster: string; revision: number }): VNode {
  const [limit, setLimit] = useState(FIRST_LIMIT);
  const query = new URLSearchParams({ limit: String(limit), ...(cluster && { cluster }) });
  const { value, error } = usePolling<HistoryPage>(`api/v1/history?${query.toString()}`, revision, cluster);
  return (
    <Section title={cluster ? `Decisions on ${cluster}` : 'Decisions'}>
      <ErrorMessage error={error && `History cannot be read: ${error}`} />
      {value?.items.length === 0 && (
        <EmptyState title="Nothing decided yet">
          Each eviction, cordon and drain appears here, with its numbers.
        </EmptyState>
      )}
      <div class="scrolls" tabIndex={value?.items.length ? 0 : undefined} role="group" aria-label="Newest first">
        <ol class="timeline">
          {value?.items.map((entry) => (
            <Entry key={entry.id} entry={entry} />
          ))}
        </ol>
        {value?.next && limit < MAX_LIMIT && (
          <button class="more" onClick={() => setLimit(Math.min(MAX_LIMIT, limit * 2))}>
            Show older
          </button>
        )}
      </div>
    </Section>
  );
}
