// Generators write null for "unset", and people leave a value out by mistake. The first is dropped, and the second
// refused wherever "unset" would allow more than the author can have meant.
import { GROUP, groupOf, type Kind } from '#api/kind';
import { isRecord } from '#api/object';
import { clip } from '#api/words';
import { KUBEFLEET_BUDGET } from '#fleet/kinds';

const NEVER_BLANK = /^(metadata\.labels\.|spec\.policy\.(placementType|numberOfClusters|clusterNames)$)/;
const MAY_BE_BLANK = new Set(['spec.reason', 'spec.requestedBy', 'spec.ttlSecondsAfterFinished']);
/** Only one of the two may be set, so with one set the other's null says nothing. */
const RIVALS = new Map([
  ['minAvailable', 'maxUnavailable'],
  ['maxUnavailable', 'minAvailable'],
]);

export function withoutNulls(kind: Kind, object: object, faults: string[]): Record<string, unknown> {
  const hasRules = groupOf(kind) === GROUP || kind === KUBEFLEET_BUDGET;

  function matters(path: string, key: string, siblings: Record<string, unknown>): boolean {
    if (!hasRules || !path.startsWith('spec.')) return NEVER_BLANK.test(path);
    const rival = RIVALS.get(key);
    return !MAY_BE_BLANK.has(path) && (rival === undefined || (siblings[rival] ?? null) === null);
  }

  function copy(value: unknown, path: string): unknown {
    if (Array.isArray(value)) return value.map((item, index) => copy(item, `${path}[${index}]`));
    if (!isRecord(value)) return value;
    const entries: [string, unknown][] = [];
    for (const [key, item] of Object.entries(value)) {
      const at = path ? `${path}.${key}` : key;
      if (item !== null && item !== undefined) entries.push([key, copy(item, at)]);
      else if (item === null && matters(at, key, value)) {
        const fix = key.endsWith('Selector') ? 'write {} to select all, give it labels' : 'give it a value';
        faults.push(`${clip(at, 200)} is empty, which would be read as not set; ${fix}, or remove the line`);
      }
    }
    return Object.fromEntries(entries);
  }

  return copy(object, '') as Record<string, unknown>;
}
