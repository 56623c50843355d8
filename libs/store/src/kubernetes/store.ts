import { ApiError, failedWith } from '#api/errors';
import { typeOf, type Kind } from '#api/kind';
import type { Manifest, ObjectRef, Stored } from '#api/object';
import type { Applied, Change, Document, ListOptions, Page, Preconditions } from '#api/operations';
import { formatSelector } from '#api/selector';
import type { Store } from '../port.js';
import { apply } from './apply.js';
import { Client, type Method } from './client.js';
import { Credentials } from './credentials.js';
import type { Target } from './kubeconfig.js';
import { collectionPath, toRequestBody, objectPath, fromResponseBody, STRICT } from './resources.js';
import { changesOf, type WatchTimeouts } from './watch.js';

export interface Timeouts extends WatchTimeouts {
  /** For one attempt, from joining the queue to the end of the reply. */
  requestMs: number;
  /** How often credentials are read again. */
  credentialsMs: number;
}

const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';

const TIMEOUTS: Timeouts = { requestMs: 30_000, credentialsMs: 60_000, watchSeconds: 30, watchGraceMs: 5000 };

/** Reads the configuration but sends nothing, so unmoor can start while its API server is down. */
export async function connectKubernetes(target: Target, timeouts: Partial<Timeouts> = {}): Promise<KubernetesStore> {
  const all = { ...TIMEOUTS, ...timeouts };
  return new KubernetesStore(new Client(await Credentials.of(target, all.credentialsMs), all.requestMs), all);
}

export class KubernetesStore implements Store {
  readonly mode = 'kubernetes';

  constructor(
    private readonly client: Client,
    private readonly timeouts: WatchTimeouts,
  ) {}

  /** A store whose requests never wait for this one's, nor this one's for them. Closing either closes both. */
  withOwnConnections(): KubernetesStore {
    return new KubernetesStore(this.client.withOwnConnections(), this.timeouts);
  }

  /** The API server's address. */
  get server(): string {
    return this.client.server;
  }

  /** When its token or client certificate runs out, unless something renews it or it does not say. */
  get credentialExpiresAtMs(): number | undefined {
    return this.client.credentialExpiresAtMs;
  }

  /** Any other call, such as a TokenReview. Resolves to the reply's JSON. */
  async request<R = unknown>(method: Method, path: string, body?: unknown): Promise<R> {
    return (await this.client.json({ method, path, body })) as R;
  }

  async get<T extends Manifest>(kind: Kind<T>, ref: ObjectRef): Promise<Stored<T> | undefined> {
    try {
      return await this.send(kind, 'GET', objectPath(kind, ref));
    } catch (error) {
      if (failedWith(error, 'NotFound')) return undefined;
      throw error;
    }
  }

  async list<T extends Manifest>(kind: Kind<T>, options: ListOptions = {}): Promise<Page<T>> {
    const { namespace, selector, limit, next, metadataOnly } = options;
    const query = new URLSearchParams({
      ...(selector && { labelSelector: formatSelector(selector) }),
      ...(limit && { limit: String(limit) }),
      ...(next && { continue: next }),
    });
    const path = `${collectionPath(kind, namespace)}?${query.toString()}`;
    const accept = metadataOnly ? METADATA_LIST : undefined;
    const { items, metadata } = (await this.client.json({ method: 'GET', path, kind, accept })) as {
      items: unknown[] | null;
      metadata: { resourceVersion: string; continue?: string };
    };
    return {
      items: (items ?? []).map((item) => fromResponseBody(kind, item)),
      version: metadata.resourceVersion,
      ...(metadata.continue && { next: metadata.continue }),
    };
  }

  async watch<T extends Manifest>(
    kind: Kind<T>,
    since: string,
    onChange: (change: Change<T>) => void,
    signal: AbortSignal,
  ): Promise<void> {
    for await (const change of changesOf(this.client, kind, since, this.timeouts, signal)) {
      if (!signal.aborted) onChange(change);
    }
  }

  create<T extends Manifest>(kind: Kind<T>, object: T): Promise<Stored<T>> {
    const body = toRequestBody(kind, object);
    return this.send(kind, 'POST', collectionPath(kind, body.metadata.namespace) + STRICT, body);
  }

  update<T extends Manifest>(kind: Kind<T>, object: Stored<T>): Promise<Stored<T>> {
    return this.put(kind, object);
  }

  updateStatus<T extends Manifest>(kind: Kind<T>, object: Stored<T>): Promise<Stored<T>> {
    return this.put(kind, object, 'status');
  }

  async patch<T extends Manifest>(kind: Kind<T>, ref: ObjectRef, patch: object, part?: 'status'): Promise<Stored<T>> {
    return this.send(kind, 'PATCH', objectPath(kind, ref, part) + STRICT, patch);
  }

  async delete(kind: Kind, ref: ObjectRef, preconditions?: Preconditions): Promise<void> {
    const body = preconditions && { apiVersion: 'v1', kind: 'DeleteOptions', preconditions };
    await this.client.json({ method: 'DELETE', path: objectPath(kind, ref), body, kind });
  }

  apply(documents: readonly Document[]): Promise<Applied[]> {
    return apply(this, this.client, documents);
  }

  whyUnwritable(): Promise<string | undefined> {
    const problem = `the etcd of ${this.server} has reached its quota; compact and defragment it, and disarm its alarm`;
    return Promise.resolve(this.client.isEtcdFull ? problem : undefined);
  }

  close(): Promise<void> {
    this.client.close();
    return Promise.resolve();
  }

  private async put<T extends Manifest>(kind: Kind<T>, object: Stored<T>, part?: 'status'): Promise<Stored<T>> {
    // Without a version, the API server would overwrite an object of a built-in kind unconditionally.
    if (!object.metadata.resourceVersion) throw new ApiError('Invalid', 'an update needs metadata.resourceVersion');
    return this.send(kind, 'PUT', objectPath(kind, object.metadata, part) + STRICT, { ...object, ...typeOf(kind) });
  }

  private async send<T extends Manifest>(
    kind: Kind<T>,
    method: Method,
    path: string,
    body?: object,
  ): Promise<Stored<T>> {
    return fromResponseBody(kind, await this.client.json({ method, path, body, kind }));
  }
}
