// A null may be a generator's way to say "unset", or a value that a person forgot. It is refused wherever "unset" would
// allow more than the author can have meant, and dropped everywhere else.
import { GROUP, type Kind } from '#api/kind';
import { groupOf, isRecord } from '#api/object';
import { clip } from '#api/words';
import { KUBEFLEET_BUDGET } from '#kubefleet/kinds';
import { COPY_COUNT_PATHS } from '#kubefleet/placement';

const MAY_BE_BLANK = new Set(['spec.reason', 'spec.requestedBy', 'spec.ttlSecondsAfterFinished']);
/** Only one of these two may be set, so a null in one is harmless if the other has a value. */
const EXCLUDES = new Map([
  ['minAvailable', 'maxUnavailable'],
  ['maxUnavailable', 'minAvailable'],
]);

export function withoutNulls(kind: Kind, object: object, errors: string[]): Record<string, unknown> {
  const hasRules = groupOf(kind) === GROUP || kind === KUBEFLEET_BUDGET;

  function isNullRefused(path: string, key: string, siblings: Record<string, unknown>): boolean {
    if (!hasRules || !path.startsWith('spec.'))
      return path.startsWith('metadata.labels.') || COPY_COUNT_PATHS.has(path);
    const other = EXCLUDES.get(key);
    return !MAY_BE_BLANK.has(path) && (other === undefined || (siblings[other] ?? null) === null);
  }

  function copy(value: unknown, path: string): unknown {
    if (Array.isArray(value)) return value.map((item, index) => copy(item, `${path}[${index}]`));
    if (!isRecord(value)) return value;
    const entries: [string, unknown][] = [];
    for (const [key, item] of Object.entries(value)) {
      const at = path ? `${path}.${key}` : key;
      if (item !== null && item !== undefined) entries.push([key, copy(item, at)]);
      else if (item === null && isNullRefused(at, key, value)) {
        const fix = key.endsWith('Selector') ? 'write {} to select all, give it labels' : 'give it a value';
        errors.push(`${clip(at, 200)} is empty, which would be read as not set; ${fix}, or remove the line`);
      }
    }
    return Object.fromEntries(entries);
  }

  return copy(object, '') as Record<string, unknown>;
}
