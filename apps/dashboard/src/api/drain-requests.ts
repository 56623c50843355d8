import { COMMAND_ANNOTATIONS } from '#api/drain-annotations';
import type { Plan } from '#api/drain-plan';
import { ApiError, failedWith } from '#api/errors';
import type { ClusterDrain, DrainSpec } from '#api/kinds/drain';
import type { Stored } from '#api/object';
import type { DrainRow } from '#api/overview';
import { request, send } from './http.js';

const ATTEMPTS = 10;

function pathOf({ id }: DrainRow): string {
  return `api/v1/drains/${encodeURIComponent(id)}`;
}

export function planDrain(spec: DrainSpec): Promise<Plan> {
  return request('POST', 'api/v1/plan', { spec });
}

/** A server that authenticates its users replaces `requestedBy` with the user's name. */
export function startDrain(spec: DrainSpec): Promise<unknown> {
  return send('POST', 'api/v1/drains', { spec: { ...spec, requestedBy: 'dashboard' } });
}

/** Writes at the version that it read, so no other edit is lost. Status updates cause conflicts, so it retries. */
export async function setPaused(row: DrainRow, paused: boolean): Promise<unknown> {
  for (let attempt = 1; ; attempt++) {
    const { metadata, spec } = await request<Stored<ClusterDrain>>('GET', pathOf(row));
    if (metadata.uid !== row.uid) throw new ApiError('NotFound', `drain ${row.id} has been deleted`);
    const annotations = { ...metadata.annotations, [COMMAND_ANNOTATIONS.failed]: undefined };
    const edited = { metadata: { ...metadata, annotations }, spec: { ...spec, paused: paused || undefined } };
    try {
      return await send('PUT', pathOf(row), edited);
    } catch (error) {
      if (!failedWith(error, 'Conflict') || attempt === ATTEMPTS) throw error;
    }
  }
}

export function cancelDrain(row: DrainRow): Promise<unknown> {
  return send('DELETE', `${pathOf(row)}?uid=${encodeURIComponent(row.uid)}`);
}

export function uncordon(cluster: string): Promise<unknown> {
  return send('POST', `api/v1/clusters/${encodeURIComponent(cluster)}/uncordon`);
}
