import type { Runtime } from '#runtime/runtime';
import type { Stage } from './stage.js';

/** More than the five minutes after which a heartbeat is too old. */
export const MAX_SKEW_MS = 400_000;

/** One life of a hub. Nothing reaches its code except through `run`, so it can be frozen or killed between any two steps. */
export class Process {
  dead = false;
  readonly runtime: Runtime;
  private skewMs = 0;
  private backlog?: (() => void)[];

  constructor(
    private readonly stage: Stage,
    readonly name: string,
    private readonly restart: () => void,
  ) {
    const { timeline, dice, history } = stage;
    history.starts.set(name, timeline.nowMs);
    const ignore = () => undefined;
    this.runtime = {
      now: () => timeline.nowMs + this.skewMs,
      after: (delayMs, task) => {
        // A timer that fell due during a freeze can still be cancelled by what runs before it.
        let cancelled = false;
        const cancel = this.after(delayMs, () => {
          if (!cancelled) task();
        });
        return () => {
          cancelled = true;
          cancel();
        };
      },
      random: dice.random,
      log: {
        debug: ignore,
        info: ignore,
        warn: (fields, message) => stage.note(`${name} warns of ${Object.values(fields).join(' ')}: ${message}`),
        error: (fields, message) => history.errors.push(`${name} logged ${JSON.stringify(fields)} ${message}`),
      },
    };
  }

  after(delayMs: number, task: () => void): () => void {
    return this.stage.timeline.after(delayMs, () => this.run(task));
  }

  run(task: () => void): void {
    if (this.backlog) this.backlog.push(task);
    else if (!this.dead) task();
  }

  /** Called at every request, once it is on its way. */
  suffer(weight: number): void {
    const { stage } = this;
    if (this.dead || this.backlog) return;
    if (stage.strikes('crash', weight)) this.crash();
    else if (stage.strikes('freeze', weight)) this.freeze(stage.dice.spread(50, 60_000));
    else if (stage.strikes('clockForward', weight)) this.jump(1);
    else if (stage.strikes('clockBack', weight)) this.jump(-1);
  }

  /** Puts its clock that far ahead of the truth. */
  setClock(skewMs: number): void {
    if (skewMs === this.skewMs) return;
    const { history, timeline } = this.stage;
    this.skewMs = skewMs;
    history.skews.push({ actor: this.name, skewMs, atMs: timeline.nowMs });
    this.stage.note(`${this.name}'s clock is now ${skewMs} ms off`);
  }

  private crash(): void {
    this.stage.note(`${this.name} crashes`);
    this.dead = true;
    this.stage.timeline.after(this.stage.dice.spread(5, 50_000), this.restart);
  }

  private freeze(forMs: number): void {
    this.stage.note(`${this.name} freezes for ${forMs} ms`);
    const backlog = (this.backlog = [] as (() => void)[]);
    const thaw = () => {
      const task = backlog.shift();
      if (!task) return void (this.backlog = undefined);
      this.stage.timeline.after(0, thaw);
      task();
    };
    this.stage.timeline.after(forMs, thaw);
  }

  private jump(direction: number): void {
    const skewMs = this.skewMs + direction * this.stage.dice.spread(500, MAX_SKEW_MS);
    this.setClock(Math.max(-MAX_SKEW_MS, Math.min(MAX_SKEW_MS, skewMs)));
  }
}
