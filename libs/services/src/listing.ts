import type { UnmoorClient, ListQuery } from '#api/unmoor-client';
import { ApiError, failedWith } from '#api/errors';
import type { Kind } from '#api/kind';
import type { Manifest, Stored } from '#api/object';

export const PAGE_SIZE = 500;

export interface Listing {
  items: Stored[];
  next?: string;
  /** Where a watch can start. It is unset for a list of two kinds, since each has its own versions. */
  version?: string;
}

/**
 * One page of a kind followed by its namespaced counterpart. If that is not installed, or the user may not
 * list it, it is skipped, unless it is the only kind that was asked for.
 */
export async function listKinds(
  client: Pick<UnmoorClient, 'list'>,
  all: readonly Kind[],
  query: ListQuery,
): Promise<Listing> {
  const kinds = all.filter((kind) => !query.namespace || kind.namespaced);
  if (kinds.length === 0)
    throw new ApiError('Invalid', `${all[0]?.kind ?? ''} is cluster-scoped; leave the namespace out`);
  const [, start, inner] = /^([01])\.(.*)$/s.exec(query.next ?? '0.') ?? [];
  if (start === undefined) throw new ApiError('Invalid', 'next must be the value that the page before gave');

  const { limit = PAGE_SIZE } = query;
  const items: Stored[] = [];
  for (const [index, kind] of [...kinds.entries()].slice(Number(start))) {
    if (items.length === limit) return { items, next: `${index}.` };
    try {
      const next = index === Number(start) && inner ? inner : undefined;
      const page = await client.list(kind, { ...query, limit: limit - items.length, next });
      items.push(...page.items);
      const version = kinds.length === 1 ? page.version : undefined;
      if (page.next || version) return { items, version, next: page.next && `${index}.${page.next}` };
    } catch (error) {
      if (index === 0 || !failedWith(error, 'NotInstalled', 'Forbidden')) throw error;
    }
  }
  return { items };
}

export async function everyOf<T extends Manifest = Manifest>(
  client: Pick<UnmoorClient, 'list'>,
  kinds: readonly Kind<T>[],
  query: ListQuery = {},
): Promise<Stored<T>[]> {
  const items: Stored[] = [];
  let next: string | undefined;
  do {
    const page = await listKinds(client, kinds, { ...query, next });
    items.push(...page.items);
    next = page.next;
  } while (next);
  return items as Stored<T>[];
}
