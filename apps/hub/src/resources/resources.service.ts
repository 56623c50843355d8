import { Injectable } from '@nestjs/common';
import type { Response } from 'express';
import { isFinished } from '#api/codes';
import { ApiError } from '#api/errors';
import { EVICTION } from '#api/kind';
import type { ClusterEviction } from '#api/kinds/eviction';
import { keyOf, type ObjectRef, type Stored } from '#api/object';
import type { Applied } from '#api/operations';
import { follow } from '#services/follow';
import { kindFor, kindsOf, type Resource } from '#services/resource-registry';
import type { UnmoorService } from '#services/unmoor-service';
import { authorize } from '#services/user';
import type { AuthRequest } from '../auth/auth.guard.js';
import { ConfigService } from '../config/config.service.js';
import { ShutdownService } from '../config/shutdown.service.js';
import { sendChunks } from '../http/streaming.js';
import { UserLimits } from '../limits/user-limits.js';
import { AuthorizedBodyReader, isSmall } from './authorized-body.reader.js';
import { listAsJson } from './list-json.js';
import { ManifestParser } from './manifest-parser.js';
import { parseObject } from './object-parser.js';
import type { ResourceQueryDto } from './resources.dto.js';

/** How long past an eviction's own `waitSeconds` a request with `?wait=true` waits for it. */
const GRACE_MS = 60_000;

/** Turns the requests of the resources' routes into calls of `UnmoorService`. */
@Injectable()
export class ResourcesService {
  constructor(
    private readonly config: ConfigService,
    private readonly bodies: AuthorizedBodyReader,
    private readonly shutdown: ShutdownService,
    private readonly limits: UserLimits,
    private readonly manifests: ManifestParser,
  ) {}

  list(
    service: UnmoorService,
    resource: Resource,
    { kind, labelSelector, assess = true, ...query }: ResourceQueryDto,
    response: Response,
  ): Promise<void> {
    const kinds = kindsOf(resource).filter((each) => kind === undefined || each.kind === kind);
    return sendChunks(response.type('json'), listAsJson(service, kinds, { ...query, assess, selector: labelSelector }));
  }

  async get(
    service: UnmoorService,
    { kinds }: Resource,
    name: string,
    { namespace, assess = true }: ResourceQueryDto,
  ): Promise<Stored> {
    const kind = kindFor(kinds, namespace);
    const object = await service.get(kind, { name, namespace }, { assess });
    if (!object) throw new ApiError('NotFound', `${kind.kind} "${keyOf({ name, namespace })}" not found`);
    return object;
  }

  async create(request: AuthRequest, resource: Resource, query: ResourceQueryDto, response: Response): Promise<Stored> {
    const ref = { namespace: query.namespace };
    const { kind, object } = parseObject(await this.bodies.readObject(request, 'create', resource, ref), resource, ref);
    if (query.wait) await authorize(request.service.user, { verb: 'get', kind, name: object.metadata.name });
    const created = await request.service.create(kind, object);
    const { name, namespace } = created.metadata;
    response.location(`/api/v1/${resource.name}/${name}${namespace ? `?namespace=${namespace}` : ''}`);
    return query.wait ? this.waitFor(request.service, created as Stored<ClusterEviction>, response) : created;
  }

  async update(request: AuthRequest, resource: Resource, ref: ObjectRef): Promise<Stored> {
    const { kind, object } = parseObject(await this.bodies.readObject(request, 'update', resource, ref), resource, ref);
    return request.service.update(kind, object);
  }

  delete(
    service: UnmoorService,
    { kinds }: Resource,
    name: string,
    { namespace, ...preconditions }: ResourceQueryDto,
  ): Promise<void> {
    return service.delete(kindFor(kinds, namespace), { name, namespace }, preconditions);
  }

  apply(request: AuthRequest, response: Response): Promise<Applied[]> {
    const { service } = request;
    const apply = async (): Promise<Applied[]> =>
      service.apply(await this.manifests.parse(await this.bodies.readManifests(request), service, response));
    return isSmall(request) ? apply() : this.limits.run('plans', service.user, response, apply);
  }

  private async waitFor(service: UnmoorService, created: Stored<ClusterEviction>, response: Response): Promise<Stored> {
    const { runtime } = this.config;
    const overdue = new AbortController();
    const cancel = runtime.after((created.spec.waitSeconds ?? 0) * 1000 + GRACE_MS, () => overdue.abort());
    const signal = AbortSignal.any([this.shutdown.signalFor(response), overdue.signal]);
    const options = { isDone: isFinished, runtime, signal };
    const eviction = await follow(service, EVICTION, created, options).finally(cancel);
    if (!isFinished(eviction)) response.status(202);
    return eviction;
  }
}
