import { isDrainFinished, isFinished } from '#api/codes';
import { ignoreErrors } from '#api/errors';
import type { Indexer } from '#api/indexer';
import { DRAIN, EVICTION, type Kind } from '#api/kind';
import type { Manifest, Stored } from '#api/object';
import type { Drain, Eviction } from '#runtime/cache';
import type { Context } from '#runtime/context';
import { Reconciler, watch } from '#runtime/reconciler';
import type { Result } from '#runtime/work-queue';
import { deleteIfUnchanged } from '#store/port';

/** A client that polls for the result gets this long to read it, even with a TTL of 0. */
const MIN_TTL_MS = 1000;

type Expiring = Stored<Manifest<{ ttlSecondsAfterFinished?: number }>>;

/** Deletes the finished objects of one kind whose `ttlSecondsAfterFinished` has passed. */
class TtlReconciler<T extends Expiring> extends Reconciler {
  protected readonly watches;

  constructor(
    context: Context,
    subject: 'eviction' | 'drain',
    private readonly kind: Kind,
    private readonly objects: Pick<Indexer<T>, 'get' | 'keys'>,
    /** Undefined while the object has not finished. */
    private readonly finishedAt: (object: T) => string | undefined,
  ) {
    super(context, { subject, concurrency: 4 });
    this.watches = [watch([kind], ({ name }) => [name])];
  }

  protected override initialRequests(): string[] {
    return this.objects.keys();
  }

  protected async reconcile(name: string): Promise<Result> {
    const { store, runtime } = this.context;
    const object = this.objects.get(name);
    const [ttlSeconds, finishedAt] = [object?.spec.ttlSecondsAfterFinished, object && this.finishedAt(object)];
    if (!object || ttlSeconds === undefined || finishedAt === undefined) return {};

    const dueMs = Date.parse(finishedAt) + Math.max(ttlSeconds * 1000, MIN_TTL_MS);
    if (dueMs > runtime.now()) return this.requeueAt(dueMs);
    // A conflict may mean that the TTL was changed. The watch then queues the object again.
    await ignoreErrors(deleteIfUnchanged(store, this.kind, object), 'Conflict');
    return {};
  }
}

function evictionFinishedAt(eviction: Eviction): string | undefined {
  return isFinished(eviction) ? (eviction.status?.decidedAt ?? eviction.metadata.creationTimestamp) : undefined;
}

function drainFinishedAt(drain: Drain): string | undefined {
  const finished = drain.status?.conditions?.find(({ type }) => type === 'Finished');
  return isDrainFinished(drain) ? finished?.lastTransitionTime : undefined;
}

export function ttlReconcilers(context: Context): Reconciler[] {
  const { evictions, drains } = context.cache;
  return [
    new TtlReconciler(context, 'eviction', EVICTION, evictions, evictionFinishedAt),
    new TtlReconciler(context, 'drain', DRAIN, drains, drainFinishedAt),
  ];
}
