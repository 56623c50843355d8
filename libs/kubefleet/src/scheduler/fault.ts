/** An error that makes KubeFleet's scheduler give up, so that it picks no cluster at all for the placement. */
export interface Fault {
  /** A clause that says what is wrong. */
  readonly fault: string;
}

export function isFault(value: unknown): value is Fault {
  return typeof value === 'object' && value !== null && 'fault' in value;
}
