import type { VNode } from 'preact';

const MAX_PIPS = 12;

interface Numbers {
  expected?: number;
  available?: number;
  allowed?: number;
}

/** The copies as a bar: those that must stay, those that may go, and those that are missing. */
export function Headroom({ expected = 0, available = 0, allowed = 0 }: Numbers): VNode {
  const parts = Object.entries({ stays: available - allowed, spare: allowed, missing: expected - available });
  const onePipEach = Math.max(expected, available) <= MAX_PIPS;
  const pips = parts
    .filter(([, count]) => count > 0)
    .flatMap(([part, count]) => Array.from({ length: onePipEach ? count : 1 }, () => ({ part, count })));
  return (
    <span class="headroom" aria-hidden="true">
      {pips.map(({ part, count }) => (
        <i class={part} style={{ flexGrow: onePipEach ? 1 : count }} />
      ))}
    </span>
  );
}

export function availableOf({ expected, available = 0 }: Numbers): string {
  return expected === undefined ? String(available) : `${available} of ${expected}`;
}
