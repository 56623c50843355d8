import type { MemberFacts } from './member.js';

/** A member is given this many of its periods to report, once others are seen to. */
const PERIODS_MISSED = 2;
/** Reports have stopped arriving if none comes within this many of the reporter's periods, plus the slack. */
const PERIODS_TO_GAP = 1.5;
const GAP_SLACK_MS = 5000;

/**
 * What this process has itself seen of the members' heartbeats. An old timestamp alone proves little: every member has
 * one after an outage of the hub, and so does a member whose clock differs from ours.
 */
export class Heartbeats {
  /** By member: when its heartbeat was last seen to change, or was first seen. */
  private readonly unchangedSinceMs = new Map<string, number>();
  /** The present stretch of time in which reports have kept arriving, and when it ends unless another comes. */
  private reporting?: { sinceMs: number; lastMs: number; untilMs: number };

  observe(name: string, old: MemberFacts | undefined, member: MemberFacts | undefined, nowMs: number): void {
    if (!member) return void this.unchangedSinceMs.delete(name);
    const isKnown = old?.uid === member.uid;
    if (isKnown && old.heartbeatMs === member.heartbeatMs) return;
    this.unchangedSinceMs.set(name, nowMs);
    if (!isKnown) return;
    const { sinceMs = nowMs, untilMs = 0 } = this.reportingAt(nowMs) ?? {};
    const gapMs = member.heartbeatPeriodMs * PERIODS_TO_GAP + GAP_SLACK_MS;
    this.reporting = { sinceMs, lastMs: nowMs, untilMs: Math.max(untilMs, nowMs + gapMs) };
  }

  /** The watch of members has failed, so whatever kept reports from us may have kept them from the hub too. */
  interrupt(): void {
    this.reporting = undefined;
  }

  /** When the member will have missed its reports while others' arrive. Undefined while none are arriving. */
  overdueAtMs({ name, heartbeatPeriodMs }: MemberFacts, nowMs: number): number | undefined {
    const reporting = this.reportingAt(nowMs);
    if (!reporting) return undefined;
    return Math.max(reporting.sinceMs, this.unchangedSinceMs.get(name) ?? nowMs) + PERIODS_MISSED * heartbeatPeriodMs;
  }

  /** When reports will count as having stopped, if no other comes. */
  stopAtMs(nowMs: number): number {
    return (this.reportingAt(nowMs)?.untilMs ?? Infinity) + 1;
  }

  private reportingAt(nowMs: number): Heartbeats['reporting'] {
    const { reporting } = this;
    // A clock that was set back ends the stretch too.
    return reporting && reporting.lastMs - GAP_SLACK_MS <= nowMs && nowMs <= reporting.untilMs ? reporting : undefined;
  }
}
