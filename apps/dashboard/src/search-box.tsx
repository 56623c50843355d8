import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { ClusterColumn } from '#api/overview';
import { matches } from './search.js';
import type { Route } from './use-route.js';

/** Pressing `/` focuses the box, and Enter opens the cluster whose name was typed. */
export function SearchBox({ clusters, route }: { clusters: readonly ClusterColumn[]; route: Route }): VNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent): void => {
      if (event.key !== '/' || (event.target instanceof HTMLInputElement && event.target.type !== 'checkbox')) return;
      event.preventDefault();
      input.current?.focus();
      input.current?.select();
    };
    addEventListener('keydown', onKeyDown);
    return () => removeEventListener('keydown', onKeyDown);
  }, []);

  const openTyped = (typed: string): void => {
    const found = clusters.filter(({ id }) => matches(typed, id));
    const cluster = found.find(({ id }) => id.length === typed.length) ?? found[0];
    if (typed && cluster) route.navigate({ cluster: cluster.id });
  };
  return (
    <div class="search" role="search">
      <input
        ref={input}
        type="search"
        aria-label="Search"
        placeholder="Search clusters, zones, placements"
        autocomplete="off"
        spellcheck={false}
        value={route.search}
        onInput={({ currentTarget }) => route.navigate({ search: currentTarget.value })}
        onKeyDown={({ key, currentTarget }) => key === 'Enter' && openTyped(currentTarget.value.trim())}
      />
      <kbd aria-hidden="true">/</kbd>
    </div>
  );
}
