import type { Kind } from '#api/kind';
import type { ListQuery } from '#api/unmoor-client';
import { listKinds, PAGE_SIZE } from '#services/listing';
import type { UnmoorService } from '#services/unmoor-service';

/** One page of a list as JSON. A large one is read and sent in parts, so that no part takes long or much memory. */
export async function* listAsJson(
  service: UnmoorService,
  kinds: readonly Kind[],
  query: ListQuery,
): AsyncGenerator<string> {
  let { limit: wanted = PAGE_SIZE, next } = query;
  let version: string | undefined;
  let [start, separator] = ['{"items":[', ''];
  for (let goesOn = true; goesOn;) {
    const limit = Math.min(wanted, PAGE_SIZE);
    const part = await listKinds(service, kinds, { ...query, limit, next });
    let text = start;
    for (const item of part.items) {
      text += separator + JSON.stringify(item);
      separator = ',';
      await service.checkpoint();
    }
    yield text;
    [start, version, next, wanted] = ['', version ?? part.version, part.next, wanted - part.items.length];
    // A filter leaves parts short. Searching on for the last few items would read the rest in tiny parts.
    goesOn = next !== undefined && wanted > 0 && (wanted >= PAGE_SIZE || part.items.length === limit);
  }
  const rest = Object.entries({ version, next }).filter(([, value]) => value !== undefined);
  yield `]${rest.map(([key, value]) => `,"${key}":${JSON.stringify(value)}`).join('')}}`;
}
