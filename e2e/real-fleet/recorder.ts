// Turns what a hub's watches deliver into the files of libs/testing/src/recordings.
import { writeFileSync } from 'node:fs';
import { recordingUrl, type Recording } from '#testing/recordings/recordings';
import type { ChangeType } from './client.js';
import { BINDINGS, MEMBER, PARENT_LABEL, PLACEMENTS, UPDATE_RUN, WORK } from './manifests.js';
import type { RealFleet } from './real-fleet.js';

interface Change {
  atMs: number;
  type: ChangeType;
  object: any;
}

export interface Subject {
  description: string;
  placement: string;
  /** The MemberClusters to keep. */
  members: string[];
  /** Another placement to keep. */
  carrier?: string;
  /** Keep every heartbeat. Otherwise a MemberCluster is kept only when its spec changes. */
  heartbeats?: boolean;
}

const isPlacement = (kind: string) => PLACEMENTS.some((placement) => placement.kind === kind);

/** A placement's status repeats each step of its bindings. To save space, a version that lasted under a second is left out. */
function isFleeting({ atMs, object }: Change, later: Change[]): boolean {
  const next = later.find((change) => change.object.metadata.uid === object.metadata.uid);
  return isPlacement(object.kind) && next !== undefined && next.atMs - atMs < 1000;
}

function trim({ apiVersion, kind, metadata: { managedFields, ...metadata }, spec, status }: any) {
  if (kind === WORK.kind) return { apiVersion, kind, metadata };
  if (status && isPlacement(kind)) {
    const conditions = status.conditions?.map((condition) => ({ ...condition, message: '' }));
    status = { selectedResources: status.selectedResources, conditions };
  }
  return { apiVersion, kind, metadata, spec, status };
}

function concerns({ placement, carrier, members }: Subject, { kind, metadata, spec }: any): boolean {
  if (kind === MEMBER.kind) return members.includes(metadata.name);
  const name = spec?.placementName ?? metadata.labels?.[PARENT_LABEL] ?? metadata.name;
  return name === placement.split('/').at(-1) || name === carrier;
}

/** What must differ from the version before for a change to be kept. */
function fingerprint({ heartbeats }: Subject, { type, object }: Change): string {
  if (object.kind === MEMBER.kind && !heartbeats) return JSON.stringify(object.spec);
  return JSON.stringify([type, { ...object, metadata: { ...object.metadata, resourceVersion: undefined } }]);
}

/** One event to a line, so that a file is small and can still be read and compared. */
function format({ events, ...head }: Recording): string {
  const lines = events.map((event) => JSON.stringify(event));
  return `${JSON.stringify(head).slice(0, -1)},"events":[\n${lines.join(',\n')}\n]}\n`;
}

export async function startRecorder({ hub, witness }: RealFleet) {
  const changes: Change[] = [];
  for (const kind of [MEMBER, ...PLACEMENTS, ...BINDINGS, WORK, UPDATE_RUN]) {
    await hub.client.watch(kind, (type, object) => changes.push({ atMs: Date.now(), type, object: trim(object) }));
  }

  /** Begins a recording, with the objects as they are now. */
  return (name: string, subject: Subject) => {
    const startMs = Date.now();
    const first = changes.length;
    const steps: Recording['steps'] = [];
    return {
      step: (step: string) => void steps.push({ atMs: Date.now() - startMs, step }),
      save() {
        hub.client.checkWatches();
        const latest = new Map(changes.slice(0, first).map((change) => [change.object.metadata.uid, change]));
        const before = [...latest.values()].filter(({ type }) => type === 'Put');
        const all = [...before.map((change) => ({ ...change, atMs: startMs })), ...changes.slice(first)];
        const fingerprints = new Map<string, string>();
        const events: Recording['events'] = [];
        for (const [index, change] of all.entries()) {
          const { atMs, type, object } = change;
          if (!concerns(subject, object)) continue;
          // The first version always stays, so that no binding comes before its placement.
          if (fingerprints.has(object.metadata.uid) && isFleeting(change, all.slice(index + 1))) continue;
          if (fingerprints.get(object.metadata.uid) === fingerprint(subject, change)) continue;
          fingerprints.set(object.metadata.uid, fingerprint(subject, change));
          events.push({ atMs: atMs - startMs, type, members: witness.copies(subject.placement, atMs), object });
        }
        const { description, placement } = subject;
        const startedAt = new Date(startMs).toISOString();
        writeFileSync(recordingUrl(name), format({ description, placement, startedAt, steps, events }));
        process.stderr.write(`${name}: ${events.length} events in ${Math.round((Date.now() - startMs) / 1000)} s\n`);
      },
    };
  };
}
