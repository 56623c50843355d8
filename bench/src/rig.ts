// One API server for every contender, and the means to fill and empty it quickly.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:https';
import { connect, createServer, type AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Kind } from '#api/kind';
import { groupOf } from '#api/object';
import { connectKubernetes } from '#store/kubernetes/store';
import { startApiServer } from '#testing/api-server';
import { eventually } from '#testing/eventually';
import { kindOf, KINDS } from '#testing/put';
import { encoded, etcdAt } from './etcd.js';

const SEEDERS = 32;
const MOST_TO_SEED_LIVE = 10_000;
const ADDED_LATENCY_MS = 10;

export type Rig = Awaited<ReturnType<typeof startRig>>;

/** Delays the bytes that a client sends, so it costs the same for HTTP/1.1 and HTTP/2 and takes little CPU. */
async function startSlowLink(url: string) {
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: '127.0.0.1', port: Number(new URL(url).port), noDelay: true });
    client.on('data', (chunk) => setTimeout(() => upstream.write(chunk), ADDED_LATENCY_MS));
    upstream.pipe(client);
    for (const [one, other] of [
      [client, upstream],
      [upstream, client],
    ] as const)
      one.on('error', () => undefined).on('close', () => other.destroy());
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export async function startRig() {
  const api = await startApiServer({ asShipped: true });
  const store = await connectKubernetes({ kubeconfig: api.kubeconfig });
  const slowKubeconfig = api.writeKubeconfig({ server: await startSlowLink(api.url) });
  const prefixOf = (kind: Kind) => `/registry/${groupOf(kind)}/${kind.plural}/`;
  const etcd = etcdAt(api.etcdUrl);
  /** Until the API server's cache, which feeds every watch, has caught up with etcd. */
  const cached = (kind: Kind, revision: string) =>
    eventually(
      () =>
        store.request(
          'GET',
          `/apis/${kind.apiVersion}/${kind.plural}?resourceVersion=${revision}&fieldSelector=metadata.name=none`,
        ),
      { timeoutMs: 600_000 },
    );

  const entryOf = (manifest) => {
    const creationTimestamp = new Date().toISOString().replace(/\.\d+/, '');
    const metadata = { uid: randomUUID(), generation: 1, creationTimestamp, ...manifest.metadata };
    return {
      key: encoded(prefixOf(kindOf(manifest)) + String(metadata.name)),
      value: encoded(JSON.stringify({ ...manifest, metadata })),
    };
  };

  /** With nothing watching, many objects can share a write. */
  async function seedWhileDown(manifests: any[]) {
    await api.kill();
    for (let start = 0; start < manifests.length; start += 128) {
      await etcd('kv/txn', {
        success: manifests.slice(start, start + 128).map((each) => ({ requestPut: entryOf(each) })),
      });
    }
    await api.restart();
    for (const kind of new Set(manifests.map(kindOf))) await cached(kind, '0');
  }

  return {
    api,
    store,
    kubeconfigFor: (slow: boolean) => (slow ? slowKubeconfig : api.kubeconfig),

    /** Writes straight to etcd, status and all, which is many times quicker than the API server. Never timed. */
    async seed(manifests: any[]) {
      if (manifests.length > MOST_TO_SEED_LIVE) return seedWhileDown(manifests);
      const revisions = new Map<Kind, number>();
      let next = 0;
      // One object to a write: a watch takes each revision to be one change.
      const write = async () => {
        for (let manifest = manifests[next++]; manifest; manifest = manifests[next++]) {
          const kind = kindOf(manifest);
          const { header } = await etcd('kv/put', entryOf(manifest));
          revisions.set(kind, Math.max(revisions.get(kind) ?? 0, Number(header.revision)));
        }
      };
      await Promise.all(Array.from({ length: SEEDERS }, write));
      for (const [kind, revision] of revisions) await cached(kind, String(revision));
    },

    /** Through the API server, which from then on tracks who set each field, at a cost to every later write. */
    async file(manifests: any[]) {
      await Promise.all(manifests.map((manifest) => store.create(kindOf(manifest), manifest)));
    },

    async wipe() {
      for (const kind of KINDS.filter(groupOf)) {
        const range = { key: encoded(prefixOf(kind)), range_end: encoded(prefixOf(kind).replace(/\/$/, '0')) };
        const { header, deleted } = await etcd('kv/deleterange', range);
        if (deleted) await cached(kind, header.revision);
      }
    },

    /** How many requests for our kinds and KubeFleet's the API server has answered, by verb. */
    async requests(): Promise<Record<string, number>> {
      const options = { ca: readFileSync(api.certFile), headers: { authorization: `Bearer ${api.tokenOf('admin')}` } };
      const [response] = await once(get(`${api.url}/metrics`, options), 'response');
      const counts: Record<string, number> = {};
      for (const [, verb = '', count] of (await text(response)).matchAll(
        /^apiserver_request_total\{.*group="(?:unmoor.dev|\w+.kubernetes-fleet.io)".*verb="(\w+)".* (\S+)$/gm,
      )) {
        if (verb !== 'WATCH') counts[verb] = (counts[verb] ?? 0) + Number(count);
      }
      return counts;
    },

    async stop() {
      await store.close();
      await api.stop();
    },
  };
}

export function sum(counts: Record<string, number>, verbs = Object.keys(counts)): number {
  return verbs.reduce((total, verb) => total + (counts[verb] ?? 0), 0);
}

export const WRITES = ['POST', 'PUT', 'PATCH', 'DELETE'];
