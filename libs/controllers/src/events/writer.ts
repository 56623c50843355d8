import { LRUCache } from 'lru-cache';
import { failedWith, messageOf, unless } from '#api/errors';
import { EVICTION } from '#api/kind';
import type { Manifest } from '#api/object';
import type { Context, Controller } from '../context.js';
import { backoffMs, sleep } from '../runtime.js';
import type { EventOutcome } from '../view/deeds.js';
import { EVENT, eventNameOf, eventOf } from './manifest.js';
import { noticesOfDrain, noticesOfEviction, noticesOfPod, noticesOfSilence, type Notice } from './notices.js';

export const MAX_BACKLOG = 5000;
/** While evictions are being decided, an Event is written only this often. */
const BUSY_PACE_MS = 500;
const MAX_ATTEMPTS = 5;
const LAST_WORDS_MS = 1000;

interface Unwritten {
  readonly event: Manifest;
  readonly about: Notice['regarding'];
}

/**
 * Writes Kubernetes Events for what this hub itself has done or noticed, so a restart replays no decision.
 * They go one at a time, behind the decisions, which never wait for one.
 */
export class EventWriter implements Controller {
  /** Evictions come by the thousand, and must not crowd out the few Events of their drain. */
  private readonly backlogs = { evictions: [] as Unwritten[], others: [] as Unwritten[] };
  private readonly told = new LRUCache<string, true>({ max: 4 * MAX_BACKLOG });
  private writing?: Promise<void>;
  private failures = 0;
  private trouble?: string;

  constructor(
    private readonly context: Context,
    private readonly hub: string,
    private readonly evictionsAreBusy: () => boolean,
  ) {
    const { view, signal } = context;
    view.on('decided', signal, (eviction) => this.tell(noticesOfEviction(eviction)));
    view.on('troubled', signal, (eviction) => this.tell(noticesOfEviction(eviction)));
    view.on('advanced', signal, (drain, before) => this.tell(noticesOfDrain(drain, before, view.fleet)));
    view.on('reviewed', signal, (review) => this.tell(noticesOfPod(review)));
    view.on('wentSilent', signal, (member) => this.tell(noticesOfSilence(member, view.fleet)));
  }

  async stopped(): Promise<void> {
    const done = new AbortController();
    await Promise.race([this.writing, sleep(this.context.runtime, LAST_WORDS_MS, done.signal)]);
    done.abort();
    for (const backlog of Object.values(this.backlogs)) backlog.length = 0;
  }

  private tell(notices: readonly Notice[]): void {
    const { runtime, view } = this.context;
    for (const notice of notices) {
      const name = eventNameOf(notice);
      if (this.told.get(name)) continue;
      this.told.set(name, true);
      const backlog = notice.regarding.kind === EVICTION.kind ? this.backlogs.evictions : this.backlogs.others;
      if (backlog.push({ event: eventOf(notice, this.hub, runtime.now()), about: notice.regarding }) > MAX_BACKLOG) {
        backlog.shift();
        view.announce('event', 'dropped');
      }
      this.writing ??= this.writeAll();
    }
  }

  private async writeAll(): Promise<void> {
    const { runtime, signal, view } = this.context;
    for (;;) {
      const pauseMs = this.failures > 0 ? backoffMs(runtime, this.failures, 50, 10_000) : 0;
      await sleep(runtime, Math.max(pauseMs, this.evictionsAreBusy() ? BUSY_PACE_MS : 0), signal);
      const next = this.backlogs.others.shift() ?? this.backlogs.evictions.shift();
      if (!next) break;
      view.announce('event', await this.write(next));
    }
    this.writing = undefined;
  }

  private async write({ event, about }: Unwritten): Promise<EventOutcome> {
    const { store, runtime, signal } = this.context;
    for (let attempt = 1; ; attempt++) {
      try {
        const created = await unless(store.create(EVENT, event), 'AlreadyExists');
        [this.failures, this.trouble] = [0, undefined];
        return created ? 'written' : 'duplicate';
      } catch (error) {
        this.failures++;
        if (failedWith(error, 'Unavailable') && attempt < MAX_ATTEMPTS && !signal.aborted) {
          await sleep(runtime, backoffMs(runtime, this.failures, 50, 10_000), signal);
          continue;
        }
        const trouble = messageOf(error);
        const fields = about.kind === EVICTION.kind ? { eviction: about.name } : { kind: about.kind, name: about.name };
        runtime.log[trouble === this.trouble ? 'debug' : 'warn'](fields, `cannot write an Event: ${trouble}`);
        this.trouble = trouble;
        return 'failed';
      }
    }
  }
}
