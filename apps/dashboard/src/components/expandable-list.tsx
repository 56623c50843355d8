import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { focusSection } from './section.js';

const STEP = 50;

interface Props<T> {
  of: readonly T[];
  first: number;
  class: string;
  children: (item: T) => VNode;
}

/** Renders the first items and a "Show more" button, so that a large fleet does not make the page too long. */
export function ExpandableList<T>({ of: items, first, class: className, children }: Props<T>): VNode | null {
  const [limit, setLimit] = useState(first);
  const hidden = items.length - limit;
  const showMore = ({ target }: Event): void => {
    if (hidden <= STEP) focusSection(target);
    setLimit(limit + STEP);
  };
  if (items.length === 0) return null;
  return (
    <>
      <ul class={className}>{items.slice(0, limit).map(children)}</ul>
      {hidden > 0 && (
        <button class="more" onClick={showMore}>
          Show {hidden > STEP ? `${STEP} of ${hidden.toLocaleString()}` : hidden} more
        </button>
      )}
    </>
  );
}
