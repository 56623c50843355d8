// An admin's connection to an API server. It shares no code with unmoor, so that a fault there cannot blind the witness.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Agent, get as httpsGet } from 'node:https';
import { createInterface } from 'node:readline';
import type { ApiServer } from '#testing/api-server';
import { request } from '#testing/request';

export interface Ref {
  apiVersion: string;
  kind: string;
  metadata?: { name?: string; namespace?: string };
}

export type ChangeType = 'Put' | 'Gone';
export type Client = ReturnType<typeof connect>;

function collectionOf({ apiVersion, kind, metadata }: Ref): string {
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  const scope = metadata?.namespace ? `/namespaces/${metadata.namespace}` : '';
  return `${root}${scope}/${kind.toLowerCase().replace(/y$/, 'ie')}s`;
}

const pathOf = (ref: Ref) => `${collectionOf(ref)}/${ref.metadata!.name}`;

export function connect(api: ApiServer) {
  const agent = new Agent({ keepAlive: true, ca: readFileSync(api.certFile) });
  const authorization = `Bearer ${api.tokenOf('admin')}`;
  let closed = false;
  let watchFailure: Error | undefined;

  /** Resolves to undefined for a status in `tolerated`. */
  async function send(method: string, path: string, body?: object, ...tolerated: number[]): Promise<any> {
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const headers = { authorization, 'content-type': type };
    const reply = await request(api.url + path, { method, agent, headers }, body);
    if (tolerated.includes(reply.status)) return undefined;
    if (reply.status >= 300) throw new Error(`${method} ${path}: ${reply.status} ${reply.body.message}`);
    return reply.body;
  }

  async function list(ref: Ref, query = ''): Promise<any[]> {
    const { items } = await send('GET', collectionOf(ref) + query);
    return items.map((item) => ({ apiVersion: ref.apiVersion, kind: ref.kind, ...item }));
  }

  async function follow(ref: Ref, since: string, onChange: (type: ChangeType, object: any) => void) {
    while (!closed) {
      const url = `${api.url}${collectionOf(ref)}?watch=1&allowWatchBookmarks=true&resourceVersion=${since}`;
      const sent = httpsGet(url, { agent, headers: { authorization } });
      const [response] = (await once(sent, 'response')) as [IncomingMessage];
      for await (const line of createInterface({ input: response })) {
        const { type, object } = JSON.parse(line);
        if (!object?.metadata?.resourceVersion) throw new Error(`the watch of ${ref.kind} failed: ${line}`);
        since = object.metadata.resourceVersion;
        if (type !== 'BOOKMARK') onChange(type === 'DELETED' ? 'Gone' : 'Put', object);
      }
    }
  }

  return {
    get: (ref: Ref) => send('GET', pathOf(ref), undefined, 404),
    list: (ref: Ref) => list(ref),
    listLabelled: (ref: Ref, label: string, value: string) => list(ref, `?labelSelector=${label}%3D${value}`),
    async create(...manifests: any[]) {
      for (const manifest of manifests) await send('POST', collectionOf(manifest), manifest);
    },
    /** A merge patch. It is no failure if the object is gone. */
    patch: (ref: Ref, patch: object, part = '') => send('PATCH', pathOf(ref) + (part && `/${part}`), patch, 404),
    delete: (ref: Ref) => send('DELETE', pathOf(ref), undefined, 404),

    /** Resolves once `onChange` has been given what exists. Every later change follows, in order. */
    async watch(ref: Ref, onChange: (type: ChangeType, object: any) => void) {
      const { items, metadata } = await send('GET', collectionOf(ref));
      for (const item of items) onChange('Put', { apiVersion: ref.apiVersion, kind: ref.kind, ...item });
      follow(ref, metadata.resourceVersion, onChange).catch((error: unknown) => {
        if (!closed) watchFailure ??= error as Error;
      });
    },

    /** Throws if a watch has broken off, since whatever relies on it has then missed changes. */
    checkWatches() {
      if (watchFailure) throw watchFailure;
    },

    close() {
      closed = true;
      agent.destroy();
    },
  };
}
