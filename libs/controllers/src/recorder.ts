import { isFinished } from '#api/codes';
import { messageOf } from '#api/errors';
import type { HistoryEntry } from '#api/history';
import { DRAIN, EVICTION, type Kind } from '#api/kind';
import { keyOf, type ObjectRef, type Stored } from '#api/object';
import { signerOf } from '#fleet/cordon-signature';
import { MEMBER, type MemberCluster } from '#fleet/kinds';
import { isCordoned } from '#fleet/taints';
import type { History } from '#store/history-port';
import type { Context } from './context.js';
import { entriesOfDrain, entryOfBudget, entryOfCancel, entryOfCordon, entryOfEviction } from './history-entries.js';
import { BUDGET_KINDS } from './view/crd-check.js';
import type { Drain, Eviction } from './view/view.js';
import { WorkQueue } from './work-queue.js';

const MAX_BACKLOG = 100_000;
const BATCH = 500;

const placeOf = ({ kind }: Kind, ref: ObjectRef): string => `${kind} ${keyOf(ref)}`;

/**
 * Writes history from what the watches deliver, so it never stands between a decision and its effect,
 * and what a crash kept it from writing is written from the next list.
 */
export class Recorder {
  private readonly queue: WorkQueue;
  private backlog: HistoryEntry[] = [];
  /** By kind and key, what was last worth an entry. */
  private readonly last = new Map<string, { uid: string; gist: string }>();

  constructor(
    private readonly context: Context,
    private readonly history: Pick<History, 'append'>,
  ) {
    const { view, runtime, signal } = context;
    this.queue = new WorkQueue({ subject: 'history', concurrency: 1, runtime, signal, work: () => this.flush() });
    view.on('saw', signal, (kind, object, gone) => {
      try {
        this.keep(this.entriesOf(kind, object, gone));
      } catch (error) {
        runtime.log.error({ kind: kind.kind, name: object.metadata.name }, `left out of history: ${messageOf(error)}`);
      }
      if (gone) this.last.delete(placeOf(kind, object.metadata));
    });
    // A list removes what a broken watch missed, and that is never seen to go.
    view.on('set', signal, (kind, ref, object) => {
      if (!object) this.last.delete(placeOf(kind, ref));
    });
  }

  get unwritten(): number {
    return this.backlog.length;
  }

  async stopped(): Promise<void> {
    await this.queue.stopped();
    await this.flush().catch(() => undefined);
  }

  private entriesOf(kind: Kind, object: Stored, gone: boolean): (HistoryEntry | undefined)[] {
    const { view, runtime } = this.context;
    const nowMs = runtime.now();
    const { uid } = object.metadata;
    const place = placeOf(kind, object.metadata);
    const before = this.last.get(place);
    const watched = before?.uid === uid;
    const isNews = (gist: string): boolean => {
      this.last.set(place, { uid, gist });
      return !watched || before.gist !== gist;
    };
    if (kind === EVICTION) {
      const eviction = object as Eviction;
      if (gone && !isFinished(eviction)) return [entryOfCancel(eviction, nowMs)];
      return isNews(`${eviction.status?.phase ?? ''} ${eviction.status?.code ?? ''}`)
        ? [entryOfEviction(eviction)]
        : [];
    }
    if (kind === DRAIN) {
      const entries = entriesOfDrain(object as Drain, gone, nowMs);
      return isNews(`${entries.length} ${entries.at(-1)?.id ?? ''}`) ? entries : [];
    }
    if (kind === MEMBER) {
      const cordoned = isCordoned((object as Stored<MemberCluster>).spec);
      const changed = isNews(String(cordoned)) && (watched || signerOf(object.metadata, cordoned));
      return changed ? [entryOfCordon(object, cordoned, (name) => view.drains.get(name), nowMs)] : [];
    }
    const edited = BUDGET_KINDS.includes(kind) && (isNews(String(object.metadata.generation)) || gone);
    return edited ? [entryOfBudget(object, gone, watched, nowMs)] : [];
  }

  keep(entries: readonly (HistoryEntry | undefined)[]): void {
    const wasEmpty = this.backlog.length === 0;
    for (const entry of entries) if (entry) this.backlog.push(entry);
    if (this.backlog.length > MAX_BACKLOG) {
      this.backlog.splice(0, BATCH);
      this.context.runtime.log.error(
        {},
        `history cannot be written, and its ${BATCH} oldest unwritten entries were dropped`,
      );
    }
    // With a backlog, a flush is under way or will be retried.
    if (wasEmpty && this.backlog.length > 0) this.queue.add('entries');
  }

  private async flush(): Promise<undefined> {
    while (this.backlog.length > 0) {
      const batch = this.backlog.slice(0, BATCH);
      await this.history.append(batch);
      const written = new Set(batch);
      this.backlog = this.backlog.filter((entry, index) => index >= BATCH || !written.has(entry));
    }
  }
}
