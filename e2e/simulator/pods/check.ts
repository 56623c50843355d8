// The rules once more, over the world as it truly is. It shares no code with what it checks.

export type Rule = 'count' | 'zones' | 'partitions';

/** A place that should hold one Ready pod. No pod fails by itself here, so every gap is an eviction's doing. */
export interface Seat {
  readonly cluster: string;
  readonly shard: number;
  pod?: { name: string; uid: string; state: 'Pending' | 'NotReady' | 'Ready' | 'Leaving'; sinceMs: number };
}

/** What the gaps break, if anything. */
export function breachOf(seats: readonly Seat[], rules: readonly Rule[], maxUnavailable: number): string | undefined {
  const down = seats.filter(({ pod }) => pod?.state !== 'Ready');
  const broken = {
    count: down.length > maxUnavailable,
    zones: new Set(down.map(({ cluster }) => cluster)).size > 1,
    partitions: new Set(down.map(({ shard }) => shard)).size < down.length,
  };
  const rule = rules.find((each) => broken[each]);
  return rule && `${rule} broken: ${down.map(({ cluster, shard }) => `${cluster}/${shard}`).join(' ')} are down`;
}
