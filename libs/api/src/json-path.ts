import { createRequire } from 'node:module';

// Loaded on first use, since every command that knows our kinds would otherwise pay for it.
const parse = (query: string): unknown =>
  (createRequire(import.meta.url)('jsonpath-rfc9535/parser') as { default: typeof parse }).default(query);

// Anyone who may write a budget chooses the query, and these forms could block the controller's only thread.
const UNBOUNDED = /\.\.|\b(match|search)\s*\(|\?.*[$?]/s;
const MAX_LIST_ITEMS = 4;

/** The RFC 9535 query inside kubectl's braces. */
export function queryOf(jsonPath: string): string {
  return jsonPath.slice(1, -1).replace(/^\$?/, '$');
}

export function validateJsonPath(jsonPath: string): string | undefined {
  const query = queryOf(jsonPath);
  if (UNBOUNDED.test(query) || query.split(',').length > MAX_LIST_ITEMS)
    return `jsonPath ${jsonPath} is too costly: use no "..", match(), search(), long lists or nested filters`;
  try {
    parse(query);
    return undefined;
  } catch {
    return `jsonPath ${jsonPath} cannot be read; write it like {.status} or {.nodes[0]['up-to-date']}`;
  }
}
