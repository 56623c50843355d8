import { ApiError, messageOf } from '#api/errors';
import type { HistoryEntry, HistoryFilter, HistoryPage } from '#api/history';
import { backoffMs, sleep, type Runtime } from '#runtime/runtime';
import type { History } from '#store/history-port';
import { openDatabase, type Database } from '#store/sql/database';

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;

/** In Kubernetes mode no decision needs the history, so its database is opened in the background, with retries. */
export class OptionalHistory implements History {
  private database?: Database;
  private failures = 0;
  private problem = 'it is being opened';
  private readonly closing = new AbortController();

  constructor(
    private readonly location: string,
    private readonly runtime: Runtime,
  ) {
    void this.keepOpening();
  }

  get isOpening(): boolean {
    return !this.database && this.failures === 0;
  }

  async append(entries: readonly HistoryEntry[]): Promise<void> {
    while (this.isOpening && !this.closing.signal.aborted) await sleep(this.runtime, 50, this.closing.signal);
    return this.opened().append(entries);
  }

  async query(query: HistoryFilter): Promise<HistoryPage> {
    return this.opened().query(query);
  }

  async prune(beforeMs: number): Promise<number> {
    return this.opened().prune(beforeMs);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.database?.close();
  }

  private opened(): History {
    if (this.database) return this.database.history;
    throw new ApiError('Unavailable', `history is unavailable, though evictions are still decided: ${this.problem}`);
  }

  private async keepOpening(): Promise<void> {
    const { runtime, closing } = this;
    const isClosing = (): boolean => closing.signal.aborted;
    while (!isClosing()) {
      try {
        const database = await openDatabase(this.location);
        if (isClosing()) {
          await database.close();
          return;
        }
        if (this.failures > 0) runtime.log.info({}, 'the history database is open');
        this.database = database;
        return;
      } catch (error) {
        const problem = messageOf(error);
        if (problem !== this.problem)
          runtime.log.error({ trouble: problem }, 'cannot open the history database; trying again');
        this.problem = problem;
        await sleep(runtime, backoffMs(runtime, this.failures++, FIRST_RETRY_MS, LONGEST_RETRY_MS), closing.signal);
      }
    }
  }
}
