import { Injectable } from '@nestjs/common';
import type { Response } from 'express';
import { ApiError, failedWith } from '#api/errors';
import type { Kind } from '#api/kind';
import { keepWatching } from '#services/follow';
import { kindsWithRole } from '#services/resource-registry';
import type { UnmoorService } from '#services/unmoor-service';
import { authorize } from '#services/user';
import { ConfigService } from '../config/config.service.js';
import { ShutdownService } from '../config/shutdown.service.js';
import { EventStream, LIFETIME_MS } from '../http/streaming.js';
import type { EventsQueryDto } from './events.dto.js';

@Injectable()
export class EventsService {
  constructor(
    private readonly config: ConfigService,
    private readonly shutdown: ShutdownService,
  ) {}

  async stream(service: UnmoorService, query: EventsQueryDto, response: Response): Promise<void> {
    const { runtime } = this.config;
    const versions = await startingVersions(service, query);
    const expired = new AbortController();
    const signal = AbortSignal.any([this.shutdown.signalFor(response), expired.signal]);
    if (signal.aborted) return void response.end();

    const events = new EventStream(response);
    const cancel = runtime.after(LIFETIME_MS, () => expired.abort());
    const watches = [...versions].map(([kind, version]) => {
      const send = (change: object): void => events.send({ ...change, kind: kind.kind });
      events.send({ type: 'Bookmark', kind: kind.kind, version });
      return keepWatching(service, kind, version, send, { runtime, signal });
    });
    await events.endAfter(Promise.all(watches), runtime.log);
    expired.abort();
    cancel();
  }
}

/** Kinds that are not installed, or that the user may not watch, are left out, unless that leaves none. */
async function startingVersions(service: UnmoorService, query: EventsQueryDto): Promise<Map<Kind, string>> {
  const { kind: kinds = kindsWithRole('request', 'rule', 'fleet'), version } = query;
  if (version !== undefined && kinds.length > 1)
    throw new ApiError('Invalid', 'each kind has its own versions; give version with one kind');
  const versions = new Map<Kind, string>();
  const refusals: ApiError[] = [];
  for (const kind of kinds) {
    try {
      await authorize(service.user, { verb: 'watch', kind });
      versions.set(kind, version ?? (await service.list(kind, { limit: 1 })).version);
    } catch (error) {
      if (!failedWith(error, 'Forbidden', 'NotInstalled')) throw error;
      refusals.push(error);
    }
  }
  if (versions.size === 0 && refusals[0]) throw refusals[0];
  return versions;
}
