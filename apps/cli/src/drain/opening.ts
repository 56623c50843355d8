// Which drain a command line means: a new one, the one of that name, or another try at it.
import { isDeepStrictEqual } from 'node:util';
import { isDrainFinished } from '#api/codes';
import { noteOn, NOTES } from '#api/drain-notes';
import { ApiError } from '#api/errors';
import { DRAIN } from '#api/kind';
import type { DrainSpec } from '#api/kinds/drain';
import type { Labels } from '#api/object';
import { formatSelector } from '#api/selector';
import { listOf } from '#api/words';
import type { Hub } from '#controllers/desk/hub';
import { requireTargets } from '#controllers/desk/targets';
import { note } from '../output/terminal.js';
import { notFound } from '../suggestions.js';
import { amend } from './amend.js';
import { attemptsOf, file, requireRoomForRetry, retryNameOf } from './attempts.js';
import { withFlags, type Scope, type SpecFlags } from './flags.js';
import { membersIfAllowed } from './members.js';
import type { Drain } from './drain.js';

export interface Request extends SpecFlags {
  name?: string;
  resume?: boolean;
}

export interface Opened {
  drain: Drain;
  /** `exhausted` is a failed drain whose remaining clusters have all left the fleet. */
  how: 'filed' | 'attached' | 'exhausted';
}

export async function open(hub: Hub, scope: Scope | undefined, request: Request): Promise<Opened> {
  const { name } = request;
  // A second look finds what a run beside this one has filed.
  const opened = (await tryToOpen(hub, scope, request)) ?? (await tryToOpen(hub, scope, request));
  if (!opened) throw new ApiError('Conflict', `another run keeps filing drain ${name ?? ''}; try again`);
  return opened;
}

async function tryToOpen(hub: Hub, scope: Scope | undefined, request: Request): Promise<Opened | undefined> {
  const { name = '', exec, resume } = request;
  const attempts = name ? await attemptsOf(hub, name) : [];
  const [first, last] = [attempts[0], attempts.at(-1)];
  if (!first || !last) {
    if (!scope) throw await notFound(hub, DRAIN, { name });
    const members = await membersIfAllowed(hub);
    if (members) requireTargets(members, scope);
    const metadata = { ...(name ? { name } : { generateName: 'drain-' }), annotations: commandNoteOf(request) };
    const drain = await file(hub, metadata, withFlags(scope, request));
    return drain && { drain, how: 'filed' };
  }

  if (first.spec.cordonOnly) throw new ApiError('Invalid', `drain ${name} only cordons; give another --name`);
  if (scope && describe(scope) !== describe(first.spec)) {
    const differ = `drain ${name} is for ${describe(first.spec, listOf)}, not ${describe(scope, listOf)}`;
    throw new ApiError('Invalid', `${differ}; give another --name, or leave the clusters out to attach to it`);
  }
  if (last.status?.phase === 'Failed' && (scope ?? exec ?? resume)) {
    requireRoomForRetry(name, attempts);
    return retry(hub, name, last, request);
  }
  return { drain: await update(hub, last, request), how: 'attached' };
}

/** It is written with the spec, so that the hub never ends the turn of a cluster whose command is still to come. */
function commandNoteOf({ exec }: Request): Labels | undefined {
  return exec === undefined ? undefined : { [NOTES.expected]: 'true' };
}

/** The same text for the same clusters, in whatever order they were written. */
function describe({ clusterNames = [], clusterSelector }: Scope, list = (names: string[]) => names.join()): string {
  if (!clusterSelector) return list([...new Set(clusterNames)].sort());
  const terms = formatSelector(clusterSelector).split(/,(?![^(]*\))/);
  return terms.join() === '' ? 'all clusters' : `the clusters with ${terms.sort().join()}`;
}

async function update(hub: Hub, found: Drain, request: Request): Promise<Drain> {
  let changed: string[] = [];
  const drain = await amend(hub, found, (current) => {
    const { metadata, status, spec: before } = current;
    const spec = withFlags(before, request);
    const passed = status?.clusters?.filter(({ phase }) => phase === 'Drained').map(({ name }) => name) ?? [];
    if (spec.holdUntilUncordoned && !before.holdUntilUncordoned && passed.length > 0) {
      const late = `drain ${metadata.name} has already finished with ${listOf(passed)}`;
      throw new ApiError('Invalid', `${late}, so --hold and --exec come too late; give another --name`);
    }
    if (request.resume) spec.paused = undefined;
    const fields = isDrainFinished(current) ? [] : (Object.keys(spec) as (keyof DrainSpec)[]);
    changed = fields.filter((field) => !isDeepStrictEqual(spec[field], before[field]));
    const notes = isDrainFinished(current) ? {} : commandNoteOf(request);
    return changed.length > 0
      ? { spec, notes: { ...notes, ...(request.resume && { [NOTES.failed]: undefined }) } }
      : { notes };
  });
  if (changed.length > 0) note(`Changed ${changed.join(', ')} of drain ${drain.metadata.name}.`);
  return drain;
}

async function retry(hub: Hub, name: string, failed: Drain, request: Request): Promise<Opened | undefined> {
  // Overriding budgets is never handed down.
  const { clusterNames, clusterSelector, paused, force, requestedBy, ...settings } = failed.spec;
  const members = await membersIfAllowed(hub);
  // A held cluster that is Drained has been back in service since. Any other may have been filled again.
  const left = failed.status?.clusters?.filter(({ phase }) => phase !== 'Drained' || !settings.holdUntilUncordoned);
  const names = left?.map((cluster) => cluster.name).filter((cluster) => !members || members.members.get(cluster));
  if (names?.length === 0) return { drain: failed, how: 'exhausted' };
  const scope = names ? { clusterNames: names } : { clusterNames, clusterSelector };
  if (members) requireTargets(members, scope);

  const succeeded = noteOn(failed, 'succeeded');
  const notes = { ...commandNoteOf(request), ...(succeeded && { [NOTES.succeeded]: succeeded }) };
  const metadata = { name: retryNameOf(name, failed), ...(Object.keys(notes).length > 0 && { annotations: notes }) };
  const drain = await file(hub, metadata, withFlags({ ...scope, ...settings }, request));
  if (drain)
    note(`Drain ${failed.metadata.name} failed earlier, so ${metadata.name} tries ${describe(scope, listOf)} again.`);
  return drain && { drain, how: 'filed' };
}
