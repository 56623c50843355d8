import type { ClusterColumn, PlacementRow } from '#api/overview';

const collator = new Intl.Collator('en', { numeric: true });

/** Sorts numbers by value, so that c2 comes before c10. */
export function byId(a: { id: string }, b: { id: string }): number {
  return collator.compare(a.id, b.id);
}

/** Clusters with no zone come last. */
export function byZone(a: ClusterColumn, b: ClusterColumn): number {
  return Number(!a.zone) - Number(!b.zone) || collator.compare(a.zone, b.zone) || byId(a, b);
}

export function matches(search: string, ...texts: (string | undefined)[]): boolean {
  const wanted = search.trim().toLowerCase();
  return texts.some((text = '') => text.toLowerCase().includes(wanted));
}

export interface GridData {
  clusters: readonly ClusterColumn[];
  placements: readonly PlacementRow[];
}

/** Keeps each matching cluster with the placements on it, and each matching placement with its clusters. */
export function filterGrid(all: GridData, search: string, answer: string): GridData {
  if (!search.trim() && !answer) return all;
  const candidates = all.clusters.filter((cluster) => !answer || cluster.answer === answer);
  const found = new Set(candidates.filter(({ id, zone }) => matches(search, id, zone)).map(({ id }) => id));
  const named = new Set(search.trim() ? all.placements.filter(({ id }) => matches(search, id)) : []);
  const hosting = new Set([...named].flatMap(({ cells }) => cells.map(({ cluster }) => cluster)));
  return {
    clusters: candidates.filter(({ id }) => found.has(id) || hosting.has(id)),
    placements: all.placements.filter((row) => named.has(row) || row.cells.some(({ cluster }) => found.has(cluster))),
  };
}
