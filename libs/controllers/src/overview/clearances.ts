import { ApiError } from '#api/errors';
import type { Clearance } from '#api/overview';
import { MEMBER } from '#fleet/kinds';
import { clearanceOf, withWorks } from '#fleet/overview/clearance';
import { isCordoned } from '#fleet/taints';
import type { Context } from '../context.js';
import { listWorks } from '../drains/works.js';
import { unforeseenBlockers } from './drains.js';
import { paced } from './pace.js';

/** Answers for one cluster at a time, afresh. Those who ask of the same cluster at once share the work. */
export class Clearances {
  private readonly running = new Map<string, Promise<Clearance>>();

  constructor(
    private readonly context: Context,
    private readonly isDeciding: () => boolean,
  ) {}

  of(cluster: string): Promise<Clearance> {
    const answer = this.running.get(cluster) ?? this.judge(cluster).finally(() => this.running.delete(cluster));
    this.running.set(cluster, answer);
    return answer;
  }

  private async judge(name: string): Promise<Clearance> {
    const { view, store, runtime } = this.context;
    const blockers = unforeseenBlockers(view.drains.values()).filter(({ cluster }) => cluster === name);
    const steps = clearanceOf(view.fleet, name, blockers, runtime.now());
    const clearance = await paced(this.context, steps, () => !this.isDeciding());
    if (!clearance) throw new ApiError('NotFound', `${MEMBER.kind} "${name}" not found`);
    if (clearance.answer !== 'drained') return clearance;
    // Someone will switch the cluster off on this answer, and a watch that has gone silent may hide an uncordon.
    const [member, works] = await Promise.all([store.get(MEMBER, { name }), listWorks(store, name)]);
    if (!isCordoned(member?.spec))
      throw new ApiError('Unavailable', `${name} has just been uncordoned, and the hub is catching up`);
    return withWorks(clearance, works, runtime.now());
  }
}
