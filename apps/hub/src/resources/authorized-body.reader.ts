import { Injectable } from '@nestjs/common';
import { loadAll } from 'js-yaml';
import { ApiError, ignoreErrors } from '#api/errors';
import { isRecord, type ObjectRef } from '#api/object';
import { matcherOf, NAME, NAMESPACE } from '#api/schema/formats';
import { MAX_DEPTH, MAX_INPUT_BYTES, MIB } from '#manifests/limits';
import { chunksOf, decode } from '#manifests/syntax';
import { kindsOf, kindsWithRole, type Resource } from '#services/resource-registry';
import { canAny, forbidden, type Action } from '#services/user';
import { requireWritable } from '#services/write-service';
import type { AuthRequest } from '../auth/auth.guard.js';
import { readBody } from '../http/body.js';
import { ReconcilersService } from '../reconcilers/reconcilers.service.js';
import { StoreService } from '../store/store.service.js';
import { MAX_OBJECT_BYTES } from './object-parser.js';

/** Only embedded mode takes a whole fleet. */
const MAX_APPLY_BYTES = { embedded: MAX_INPUT_BYTES, kubernetes: 16 * MIB };
/** The most that is read for a user of whom no right is known yet. */
const MAX_PEEK_BYTES = 64 * 1024;

type Ref = Partial<ObjectRef>;

/**
 * Reads the body of a write only for a user who may make such a write, since validating a body can block the process
 * for a long time. This is a first filter: `UnmoorService` still checks every object.
 */
@Injectable()
export class AuthorizedBodyReader {
  constructor(
    private readonly storage: StoreService,
    private readonly reconcilers: ReconcilersService,
  ) {}

  async readObject(request: AuthRequest, verb: 'create' | 'update', resource: Resource, url: Ref): Promise<Buffer> {
    const [kind, namespacedKind] = resource.kinds;
    requireWritable(this.storage.store, (url.namespace && namespacedKind) || kind, verb);
    const actionIn = (namespace?: string): Action =>
      namespace && namespacedKind ? { verb, ...url, kind: namespacedKind, namespace } : { verb, ...url, kind };
    const refusal = (ref: Ref): ApiError => forbidden(request.service.user, actionIn(ref.namespace));
    if (namespacedKind && url.namespace === undefined) {
      const actionsOn = ({ namespace }: Ref): Action[] =>
        kindsOf(resource).map((kind) => ({ verb, ...url, kind, namespace }));
      return this.readIfAllowedAnywhere(request, MAX_OBJECT_BYTES, actionsOn, refusal);
    }
    if (await canAny(request.service.user, [actionIn(url.namespace)])) return readBody(request, MAX_OBJECT_BYTES);
    throw refusal(url);
  }

  readManifests(request: AuthRequest): Promise<Buffer> {
    const actionsOn = ({ name, namespace }: Ref): Action[] =>
      kindsWithRole('request', 'rule').flatMap((kind) => [
        { verb: 'create', kind, namespace },
        { verb: 'update', kind, name, namespace },
      ]);
    const fix = 'RBAC must grant the verb "get", and "create" or "update", on each object';
    const refusal = (): ApiError =>
      new ApiError('Forbidden', `${request.service.user.name} may not apply this; ${fix}`);
    return this.readIfAllowedAnywhere(request, MAX_APPLY_BYTES[this.storage.store.mode], actionsOn, refusal);
  }

  /**
   * For a request whose URL does not say which objects it writes. RBAC cannot be asked whether a user has a right in
   * some namespace or on some name, so it is asked about three places: the whole cluster, the first object of a
   * small body, and each namespace that has a placement.
   */
  private async readIfAllowedAnywhere(
    request: AuthRequest,
    maxBytes: number,
    actionsOn: (ref: Ref) => Action[],
    refusal: (ref: Ref) => ApiError,
  ): Promise<Buffer> {
    const isAllowedOn = (...refs: Ref[]): Promise<boolean> => canAny(request.service.user, refs.flatMap(actionsOn));
    const isAllowedInFleet = async (): Promise<boolean> => {
      const namespaces = (await this.reconcilers.fleet()).placements.groups('namespace');
      return isAllowedOn(...namespaces.map((namespace) => ({ namespace })));
    };
    if ((await isAllowedOn({})) || (!isSmall(request) && (await isAllowedInFleet())))
      return readBody(request, maxBytes);

    const bytes = await ignoreErrors(readBody(request, MAX_PEEK_BYTES), 'TooLarge');
    if (!bytes) {
      const hint = 'if your role is for one namespace or name, send at most 64 KiB at a time';
      throw new ApiError('Forbidden', `${refusal({}).message}; ${hint}`);
    }
    const ref = firstRefIn(bytes);
    if ((await isAllowedOn(ref)) || (await isAllowedInFleet())) return bytes;
    throw refusal(ref);
  }
}

/** Whether the body is known to be small before it is read. */
export function isSmall({ headers }: AuthRequest): boolean {
  return Number(headers['content-length']) <= MAX_PEEK_BYTES && !headers['content-encoding'];
}

/** The name and namespace of the first object. This expands no alias or merge key and validates nothing. */
function firstRefIn(bytes: Buffer): Ref {
  let value: unknown;
  try {
    // Empty documents may come first, but thousands of them would be slow to parse.
    for (const { text } of [...chunksOf(decode(bytes))].slice(0, 20)) value ??= loadAll(text)[0];
  } catch {
    return {};
  }
  for (let depth = 0; depth < MAX_DEPTH; depth++) {
    if (Array.isArray(value)) value = value[0];
    else if (isRecord(value) && 'items' in value) value = value.items;
  }
  const { name, namespace } = isRecord(value) && isRecord(value.metadata) ? value.metadata : ({} as Ref);
  return {
    name: matcherOf(NAME)(name) ? (name as string) : undefined,
    namespace: matcherOf(NAMESPACE)(namespace) ? (namespace as string) : undefined,
  };
}
