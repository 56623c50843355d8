import { ApiError, messageOf } from '#api/errors';
import { EVICTION } from '#api/kind';
import { placementKeyOf } from '#api/object';
import { clip } from '#api/words';
import type { Context, Controller } from '../context.js';
import { Gates, type Prober } from '../gates/gates.js';
import { record } from '../ledgers.js';
import { isLive, type Eviction } from '../view/view.js';
import { WorkQueue } from '../work-queue.js';
import { glanceAt, type Glance } from './glance.js';
import { look, type Look } from './look.js';
import { answer, runRound } from './round.js';
import { report } from './status.js';

const PLACEMENTS_AT_ONCE = 64;
/** Waiting lets the next round's write release a reservation for nothing. */
const RELEASE_DELAY_MS = 1000;

export interface EvictionOptions {
  readonly probe: Prober;
  /** Says what is missing from a fresh view before anything may be decided on it. */
  readonly lacks?: () => string | undefined;
}

/** Decides each placement's evictions in rounds. Different placements run in parallel. */
export class EvictionController implements Controller {
  readonly queue: WorkQueue;
  private readonly gates: Gates;
  private readonly releaseAtMs = new Map<string, number>();

  constructor(
    private readonly context: Context,
    private readonly options: EvictionOptions,
  ) {
    const { view, runtime, signal } = context;
    const work = (key: string, failures: number): Promise<number | undefined> => this.attend(key, failures > 0);
    const queue = (this.queue = new WorkQueue({
      subject: 'placement',
      concurrency: PLACEMENTS_AT_ONCE,
      runtime,
      signal,
      work,
    }));
    this.gates = new Gates(options.probe, context, (key) => queue.add(key));

    const wakeAll = (): void => {
      const { ledgers, bindings } = view.fleet;
      this.wake([...view.evictions.groups('live'), ...ledgers.groups('placement'), ...bindings.groups('leaving')]);
    };
    view.on('touched', signal, ({ placements = [], members }) => {
      this.wake(placements);
      // A member with no binding may still be a spare, or be on record as evicted from.
      if (members) this.wake([...view.evictions.groups('live'), ...view.fleet.ledgers.groups('owed')]);
    });
    view.on('set', signal, (kind, _ref, object) => {
      const eviction = kind === EVICTION ? (object as Eviction | undefined) : undefined;
      if (eviction && isLive(eviction)) queue.add(placementKeyOf(eviction.spec));
    });
    wakeAll();
    view.whenSynced(signal).then(wakeAll, () => undefined);
  }

  stopped(): Promise<void> {
    return this.queue.stopped();
  }

  private wake(keys: readonly (string | undefined)[]): void {
    for (const key of keys) if (key !== undefined) this.queue.add(key);
  }

  private async attend(key: string, distrust: boolean): Promise<number | undefined> {
    const { view, runtime } = this.context;
    if (!view.evictions.has('live', key)) {
      this.gates.forget(key);
      // A binding that someone else deleted matters to a health gate, whose clock the ledger keeps.
      const quiet = !view.fleet.ledgers.has('placement', key) && !view.fleet.bindings.has('leaving', key);
      if (quiet) return void this.releaseAtMs.delete(key);
      if (!view.synced) return runtime.now() + RELEASE_DELAY_MS;
    }
    const glance = distrust ? undefined : glanceAt(view, this.gates, key, runtime.now());
    const wakeAtMs = glance && (await this.tidy(key, glance));
    if (wakeAtMs !== undefined) return wakeAtMs;

    this.releaseAtMs.delete(key);
    const outcome = await runRound(this.context, this.gates, await this.lookOrSayWhyNot(key, distrust));
    // The glance that follows sets the timers. If the view is behind the look, it must not spin.
    if (outcome === 'again') this.queue.add(key);
    return runtime.now() + 50;
  }

  /** Does what needs no barrier. Undefined if a look is due after all. */
  private async tidy(key: string, { waiting, wakeAtMs, held }: Glance): Promise<number | undefined> {
    const nowMs = this.context.runtime.now();
    const dueAtMs = Math.min(this.releaseAtMs.get(key) ?? Infinity, nowMs + RELEASE_DELAY_MS);
    if (held && dueAtMs <= nowMs && held.rest.ledger.reservations?.length) return undefined;
    await answer(this.context, waiting);
    if (held && dueAtMs > nowMs) {
      this.releaseAtMs.set(key, dueAtMs);
      return Math.min(wakeAtMs, dueAtMs);
    }
    this.releaseAtMs.delete(key);
    if (held) await record(this.context, held.ledger, held.rest.ledger);
    return wakeAtMs;
  }

  private async lookOrSayWhyNot(key: string, distrust: boolean): Promise<Look> {
    try {
      const seen = await look(this.context, key, distrust);
      const lacking = this.options.lacks?.();
      if (lacking !== undefined) throw new ApiError('Unavailable', lacking);
      return seen;
    } catch (error) {
      const message = `nothing is decided until the hub's view of ${key} is known to be current: ${clip(messageOf(error), 500)}`;
      const untold = this.context.view.evictions
        .by('live', key)
        .filter(
          ({ status }) => status?.phase !== 'Evicting' && status?.code !== 'ViewStale' && !this.context.signal.aborted,
        );
      const news = { phase: 'Pending', explanation: { code: 'ViewStale', message } } as const;
      await Promise.allSettled(untold.map((eviction) => report(this.context, eviction, news)));
      throw error;
    }
  }
}
