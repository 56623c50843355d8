import { expect, test } from '@jest/globals';
import type { HistoryQuery } from '#api/history';
import { historyPages } from '#services/history-pages';

test.each<[number, number | undefined, number[], boolean]>([
  [0, undefined, [0], false],
  [2500, undefined, [1000, 1000, 500], false],
  [2500, 3, [3], true],
  [2500, 2200, [1000, 1000, 200], true],
  [2500, 2500, [1000, 1000, 500], false],
])('of %i entries, a limit of %s gives parts of %j', async (total, limit, sizes, hasMore) => {
  const all: any[] = Array.from({ length: total }, (_, index) => ({ name: `${index}` }));
  const history = ({ next = '0', limit: size = 0 }: HistoryQuery) => {
    const end = Number(next) + size;
    return Promise.resolve({ items: all.slice(Number(next), end), next: end < total ? `${end}` : undefined });
  };
  const parts: any[] = [];
  for await (const part of historyPages({ history }, { limit })) parts.push(part);
  expect(parts.map(({ items, isFirst }) => [items.length, isFirst])).toEqual(sizes.map((size, i) => [size, i === 0]));
  expect(parts.flatMap(({ items }) => items)).toEqual(all.slice(0, limit));
  expect(parts.at(-1).hasMore).toBe(hasMore);
});
