// What KubeFleet's own agents wrote on a hub. docs/kubefleet.md describes the format, and how to record again.
import { readdirSync, readFileSync } from 'node:fs';

export interface Copy {
  /** A copy that is Stopping still runs, but is no longer counted on. */
  state: 'Starting' | 'Serving' | 'Stopping';
  /** The image that answers requests, which during a rollout is the old one. */
  image?: string;
  readyReplicas: number;
}

export interface RecordedEvent {
  /** Since the recording's `startedAt`. The events at 0 are the objects that were there already. */
  atMs: number;
  type: 'Put' | 'Gone';
  /** The Deployment's copies at that moment, by member, as the members' own API servers showed them. */
  members: Record<string, Copy>;
  object: any;
}

export interface Recording {
  description: string;
  /** The placement under study, as `name` or `namespace/name`. */
  placement: string;
  startedAt: string;
  /** What was done to the fleet, and when. */
  steps: { atMs: number; step: string }[];
  events: RecordedEvent[];
}

export const recordingUrl = (name: string) => new URL(`${name}.json`, import.meta.url);

/** The scheduler's picks are kept here too, in a format of their own. */
export function recordingNames(): string[] {
  const files = readdirSync(new URL('.', import.meta.url));
  return files
    .filter((file) => file.endsWith('.json') && !file.startsWith('scheduler'))
    .map((file) => file.slice(0, -5));
}

export function loadRecording(name: string): Recording {
  return JSON.parse(readFileSync(recordingUrl(name), 'utf8'));
}
