import { ApiError, ignoreErrors } from '#api/errors';
import type { Kind } from '#api/kind';
import { groupOf } from '#api/object';

interface Discovery {
  resources?: { name: string }[] | null;
  groups?: { versions?: { groupVersion: string }[] }[];
}

/**
 * Fails with `Unavailable` unless the API server's discovery shows that it does not serve the kind. A bare 404 may come
 * from a proxy, or from a server that is still starting, and believing it would make every object vanish.
 */
export async function requireUndiscovered(
  kind: Kind,
  server: string,
  get: (path: string) => Promise<unknown>,
): Promise<void> {
  const discover = async (path: string): Promise<Discovery | undefined> =>
    (await ignoreErrors(get(path), 'NotInstalled', 'NotFound')) as Discovery | undefined;
  const resources = (await discover(`${groupOf(kind) ? '/apis' : '/api'}/${kind.apiVersion}`))?.resources;
  const groups = resources || !groupOf(kind) ? undefined : (await discover('/apis'))?.groups;
  const isAbsent = resources
    ? !resources.some(({ name }) => name === kind.plural)
    : groups?.every(({ versions = [] }) => versions.every(({ groupVersion }) => groupVersion !== kind.apiVersion));
  if (isAbsent) return;
  const fix = 'check that it is a Kubernetes API server, and any proxy in front of it';
  throw new ApiError(
    'Unavailable',
    `${server} answered 404 for ${kind.plural}, but its discovery does not show that kind to be absent; ${fix}`,
  );
}
