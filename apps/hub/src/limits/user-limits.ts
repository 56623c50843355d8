import { Injectable } from '@nestjs/common';
import type { Response } from 'express';
import { ApiError } from '#api/errors';
import type { User } from '#services/user';
import { ConfigService } from '../config/config.service.js';

/** What a user is told when a limit is reached, and the option that sets the limit. */
const LIMITS = {
  lists: { option: 'listsPerUser', what: 'lists, snapshots or other long reads' },
  plans: { option: 'plansPerUser', what: 'plans or large applies' },
  streams: { option: 'streamsPerUser', what: 'event streams' },
} as const;
/** A request past the limit waits this long for another to end, so that a burst of quick ones is not refused. */
const WAIT_MS = 1000;

export type Limit = keyof typeof LIMITS;
export const LIMIT_NAMES = Object.keys(LIMITS) as Limit[];

interface Usage {
  underWay: number;
  readonly waiting: Set<() => void>;
}

/** Bounds how many costly requests each user has under way. */
@Injectable()
export class UserLimits {
  /** How many requests each limit has refused. */
  readonly refused: Record<Limit, number> = { lists: 0, plans: 0, streams: 0 };
  /** By user. */
  private readonly usages: Record<Limit, Map<string, Usage>> = {
    lists: new Map(),
    plans: new Map(),
    streams: new Map(),
  };

  constructor(private readonly config: ConfigService) {}

  /** Runs the work, or refuses it. It counts until it has ended, even if its client left before. */
  async run<Result>(limit: Limit, { name }: User, response: Response, work: () => Promise<Result>): Promise<Result> {
    const { option, what } = LIMITS[limit];
    const [usages, most] = [this.usages[limit], this.config.options[option]];
    const usage = usages.get(name) ?? { underWay: 0, waiting: new Set() };
    usages.set(name, usage);
    if (usage.underWay < most) usage.underWay++;
    else if (!(await this.takeOver(usage))) {
      this.refused[limit]++;
      response.set('Retry-After', '1');
      const fix = `wait for one to end, or raise --${limit}-per-user`;
      throw new ApiError(
        'TooManyRequests',
        `${name} has the most ${what} under way that one user may, ${most}; ${fix}`,
      );
    }
    try {
      return await work();
    } finally {
      const [next] = usage.waiting;
      if (next) next();
      else if (--usage.underWay === 0) usages.delete(name);
    }
  }

  countOf(limit: Limit): number {
    return [...this.usages[limit].values()].reduce((sum, { underWay }) => sum + underWay, 0);
  }

  /** Resolves to whether a request that ended has handed its place on in time. */
  private takeOver({ waiting }: Usage): Promise<boolean> {
    return new Promise((resolve) => {
      const finish = (hasPlace = true): void => {
        cancel();
        waiting.delete(finish);
        resolve(hasPlace);
      };
      const cancel = this.config.runtime.after(WAIT_MS, () => finish(false));
      waiting.add(finish);
    });
  }
}
