export const START_MS = Date.UTC(2030, 0, 1);

type Task = () => unknown;

interface Event {
  readonly atMs: number;
  task?: Task;
}

/** Virtual time. One event runs at a time, and everything it sets off runs before the next. */
export class Timeline {
  nowMs = START_MS;
  steps = 0;
  /** The soonest is last. Among equals, the first to be added is the first to run. */
  private readonly events: Event[] = [];

  after(delayMs: number, task: Task): () => void {
    const event: Event = { atMs: this.nowMs + Math.max(0, Math.ceil(delayMs)), task };
    const { events } = this;
    let index = events.length;
    for (; index > 0 && events[index - 1]!.atMs <= event.atMs; index--) events[index] = events[index - 1]!;
    events[index] = event;
    return () => (event.task = undefined);
  }

  /** Runs until the time that `endMs` gives, which may move meanwhile. Rejects with what an event threw. */
  runUntil(endMs: () => number): Promise<void> {
    return new Promise((resolve, reject) => {
      // A tick that is queued from a microtask runs only when no microtask is left.
      const settled = Promise.resolve();
      const queueStep = () => process.nextTick(step);
      const step = () => {
        while (this.events.length > 0 && !this.events.at(-1)!.task) this.events.pop();
        const limitMs = endMs();
        if ((this.events.at(-1)?.atMs ?? Infinity) > limitMs) {
          this.nowMs = Math.max(this.nowMs, limitMs);
          resolve();
          return;
        }
        const { atMs, task } = this.events.pop()!;
        this.nowMs = atMs;
        this.steps++;
        try {
          const result = task!();
          if (result instanceof Promise) result.catch(reject);
          void settled.then(queueStep);
        } catch (error) {
          reject(new Error('an event threw', { cause: error }));
        }
      };
      void settled.then(queueStep);
    });
  }
}
