import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { ApiError, messageOf } from '#api/errors';
import { clip } from '#api/words';
import { expiryOf } from './credential-expiry.js';
import { hasExpired, runPlugin, type PluginCredential } from './credential-plugin.js';
import { loadKubeConfig, type Target } from './kubeconfig.js';

// Under the API server's 90 seconds, so that we never write to a connection as it closes it.
const IDLE_SOCKET_MS = 30_000;

/** The address, agent and credentials that every request needs. */
export interface Access {
  readonly server: URL;
  readonly agent: Agent;
  /** The proxy's host and port, without its password. */
  readonly proxy?: string;
  readonly headers: OutgoingHttpHeaders;
  readonly auth?: string;
  readonly servername?: string;
  /** Open connections can be reused for as long as this stays the same. */
  readonly connectionKey: string;
  /** When a token or certificate that nothing renews runs out. */
  readonly expiresAtMs?: number;
  /** What the credential plugin last gave, and the configuration that it gave it for. */
  readonly cached?: { readonly key: string; readonly credential: PluginCredential };
}

async function accessTo(target: Target, old?: Access, dropCachedToken = false): Promise<Access> {
  const { config, plugin, impersonation, fixedToken } = await loadKubeConfig(target);
  const options: RequestOptions = {};
  let cached: Access['cached'];
  try {
    if (plugin) {
      const key = JSON.stringify([config.getCurrentCluster(), plugin]);
      const isFresh = !dropCachedToken && old?.cached?.key === key && !hasExpired(old.cached.credential);
      cached = isFresh ? old.cached : { key, credential: await runPlugin(plugin) };
      const { token, clientCertificateData: cert, clientKeyData } = cached.credential;
      Object.assign(options, { cert, key: clientKeyData, headers: token ? { Authorization: `Bearer ${token}` } : {} });
    }
    await config.applyToHTTPSOptions(options);
  } catch (error) {
    const source = target.inCluster ? "the pod's service account" : `the kubeconfig ${target.kubeconfig ?? ''}`;
    throw new ApiError('Unauthorized', `cannot get credentials from ${source}: ${clip(messageOf(error).trim(), 500)}`);
  }
  const cluster = config.getCurrentCluster();
  const connectionKey = JSON.stringify([cluster, options.ca, options.cert, options.key]);
  return {
    server: new URL(cluster?.server ?? ''),
    agent: old?.connectionKey === connectionKey ? old.agent : withKeepAlive(options.agent as Agent),
    proxy: URL.canParse(cluster?.proxyUrl ?? '') ? new URL(cluster?.proxyUrl ?? '').host : undefined,
    headers: { ...(options.headers as OutgoingHttpHeaders), ...impersonation },
    auth: options.auth ?? undefined,
    servername: options.servername,
    connectionKey,
    expiresAtMs: plugin ? undefined : expiryOf(fixedToken, options.cert as Buffer | undefined),
    cached,
  };
}

/** The library picks the right agent for any proxy, but makes it for one request. */
function withKeepAlive(agent: Agent): Agent {
  Object.assign((agent as Agent & { options: object }).options, { keepAlive: true, timeout: IDLE_SOCKET_MS });
  // The agent serves one server. By default Node would build each request's pool name from the certificates' text.
  return Object.assign(agent, { keepAlive: true, getName: () => 'api-server' });
}

/** Closes the idle connections, and lets requests in flight finish. */
function retire(agent: Agent): void {
  Object.assign(agent, { keepAlive: false });
  for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
}

/** Follows a rotated token, certificate or kubeconfig. */
export class Credentials {
  private readAtMs = performance.now();
  private reading?: Promise<void>;

  private constructor(
    private readonly target: Target,
    private readonly maxAgeMs: number,
    private access: Access,
  ) {}

  static async of(target: Target, maxAgeMs: number): Promise<Credentials> {
    return new Credentials(target, maxAgeMs, await accessTo(target));
  }

  /** Never waits. If a periodic reload fails, as on a half-written file, the old credentials stay in use. */
  current(): Access {
    if (performance.now() - this.readAtMs > this.maxAgeMs) this.read(false).catch(() => undefined);
    return this.access;
  }

  /** Reloads after a 401, and says whether there are now different credentials to try. */
  async replace(refused: Access): Promise<boolean> {
    const differs = (): boolean => identityOf(this.access) !== identityOf(refused);
    await this.reading?.catch(() => undefined);
    try {
      if (!differs()) await this.read(true);
    } catch (error) {
      // A bad kubeconfig fails with `Invalid`, which a caller would take to mean that its object is invalid.
      throw new ApiError('Unauthorized', `the API server refused our credentials, and ${messageOf(error)}`);
    }
    return differs();
  }

  close(): void {
    this.access.agent.destroy();
  }

  private read(dropCachedToken: boolean): Promise<void> {
    this.readAtMs = performance.now();
    return (this.reading ??= accessTo(this.target, this.access, dropCachedToken)
      .then((access) => {
        if (access.agent !== this.access.agent) retire(this.access.agent);
        this.access = access;
      })
      .finally(() => (this.reading = undefined)));
  }
}

function identityOf({ connectionKey, headers, auth }: Access): string {
  return JSON.stringify([connectionKey, headers, auth]);
}
