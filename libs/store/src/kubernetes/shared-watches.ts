import { failedWith } from '#api/errors';
import type { Kind } from '#api/kind';
import type { Manifest } from '#api/object';
import type { Change } from '#api/operations';
import type { Store } from '../port.js';

/** How many changes a watch keeps for those who join it late. Someone who needs an older one gets a watch of their own. */
const CHANGES_KEPT = 200;
/** "0" and "" ask the API server for every object first, in no order, so a watch from those cannot be shared. */
const SHAREABLE_VERSION = /^[1-9]\d{0,14}$/;

type Failure = { error: unknown } | undefined;

interface Subscriber {
  readonly since: number;
  deliver(change: Change<Manifest>): void;
  end(failure?: Failure): void;
}

interface Upstream {
  readonly kind: Kind;
  /** Every change that it has had after this version is in `recent`. */
  from: number;
  readonly recent: Change<Manifest>[];
  readonly subscribers: Set<Subscriber>;
  readonly stop: AbortController;
}

function versionOf(change: Change<Manifest>): number {
  return Number(change.type === 'Bookmark' ? change.version : change.object.metadata.resourceVersion);
}

/** Has the contract of `Store.watch`, but serves all who watch a kind from one watch of the API server. */
export class SharedWatches implements Pick<Store, 'watch'> {
  private readonly upstreams = new Set<Upstream>();

  constructor(private readonly store: Pick<Store, 'watch'>) {}

  async watch<T extends Manifest>(
    kind: Kind<T>,
    since: string,
    onChange: (change: Change<T>) => void,
    signal: AbortSignal,
  ): Promise<void> {
    if (signal.aborted) return;
    if (!SHAREABLE_VERSION.test(since)) return this.store.watch(kind, since, onChange, signal);
    const version = Number(since);
    const running = [...this.upstreams].find((each) => each.kind.kind === kind.kind && each.from <= version);
    const upstream: Upstream = running ?? {
      kind,
      from: version,
      recent: [],
      subscribers: new Set(),
      stop: new AbortController(),
    };

    const failure = await new Promise<Failure>((resolve) => {
      const leave = (): void => subscriber.end();
      const subscriber: Subscriber = {
        since: version,
        deliver: (change) => {
          try {
            if (upstream.subscribers.has(subscriber) && versionOf(change) > version) onChange(change as Change<T>);
          } catch (error) {
            subscriber.end({ error });
          }
        },
        end: (outcome) => {
          signal.removeEventListener('abort', leave);
          upstream.subscribers.delete(subscriber);
          if (upstream.subscribers.size === 0) {
            this.upstreams.delete(upstream);
            upstream.stop.abort();
          }
          resolve(outcome);
        },
      };
      upstream.subscribers.add(subscriber);
      signal.addEventListener('abort', leave);
      for (const change of upstream.recent) subscriber.deliver(change);
      if (!running) void this.run(upstream);
    });
    if (failure) throw failure.error;
  }

  private async run(upstream: Upstream): Promise<void> {
    const { kind, recent, subscribers, stop } = upstream;
    let latest = upstream.from;
    const fanOut = (change: Change<Manifest>): void => {
      latest = versionOf(change);
      const dropped = recent.push(change) > CHANGES_KEPT ? recent.shift() : undefined;
      if (dropped) upstream.from = versionOf(dropped);
      for (const subscriber of [...subscribers]) subscriber.deliver(change);
    };
    this.upstreams.add(upstream);
    const failure = await this.store.watch(kind, String(upstream.from), fanOut, stop.signal).then(
      () => undefined,
      (error: unknown) => ({ error }),
    );
    // The version that has expired says nothing about a later one, so whoever has a later one just resumes.
    const isExpired = failedWith(failure?.error, 'Expired');
    for (const subscriber of [...subscribers])
      subscriber.end(isExpired && subscriber.since > latest ? undefined : failure);
  }
}
