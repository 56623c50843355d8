import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import type { KubeConfig } from '@kubernetes/client-node';
import { ApiError, messageOf } from '#api/errors';
import { clip } from '#api/words';
import { loadKubeConfig, type Target } from './kubeconfig.js';

const PLUGIN_TIMEOUT_MS = 60_000;
// Under the API server's 90 seconds, so that we never write to a connection as it closes it.
const IDLE_SOCKET_MS = 30_000;

/** All that a request needs, worked out once. */
export interface Access {
  readonly server: URL;
  readonly agent: Agent;
  readonly headers: OutgoingHttpHeaders;
  readonly auth?: string;
  readonly servername?: string;
  /** Equal for as long as open connections can be kept. */
  readonly route: string;
  readonly config: KubeConfig;
}

async function accessTo(target: Target, old?: Access, distrustOld = false): Promise<Access> {
  let config = await loadKubeConfig(target);
  // An unchanged configuration keeps its plugin's cached token.
  if (old && !distrustOld && old.config.exportConfig() === config.exportConfig()) config = old.config;
  const options: RequestOptions = {};
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error('its credential plugin did not answer')), PLUGIN_TIMEOUT_MS).unref();
  });
  try {
    await Promise.race([config.applyToHTTPSOptions(options), late]);
  } catch (error) {
    const source = target.inCluster ? "the pod's service account" : `the kubeconfig ${target.kubeconfig ?? ''}`;
    throw new ApiError('Unauthorized', `cannot get credentials from ${source}: ${clip(messageOf(error).trim(), 500)}`);
  } finally {
    clearTimeout(timer);
  }
  const cluster = config.getCurrentCluster();
  const route = JSON.stringify([cluster, options.ca, options.cert, options.key]);
  return {
    server: new URL(cluster?.server ?? ''),
    agent: old?.route === route ? old.agent : keptAlive(options.agent as Agent),
    headers: options.headers as OutgoingHttpHeaders,
    auth: options.auth ?? undefined,
    servername: options.servername,
    route,
    config,
  };
}

/** The library picks the right agent for any proxy, but makes it for one request. */
function keptAlive(agent: Agent): Agent {
  Object.assign((agent as Agent & { options: object }).options, { keepAlive: true, timeout: IDLE_SOCKET_MS });
  // It has one server, and Node would name each request's pool after the whole text of the certificates.
  return Object.assign(agent, { keepAlive: true, getName: () => 'api-server' });
}

/** Lets requests in flight finish. */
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

  /** Never waits. If a routine reading fails, as on a half-written file, the old credentials serve on. */
  current(): Access {
    if (performance.now() - this.readAtMs > this.maxAgeMs) this.read(false).catch(() => undefined);
    return this.access;
  }

  /** After a 401: says whether there is now something else to try. */
  async replace(refused: Access): Promise<boolean> {
    const differs = (): boolean => identityOf(this.access) !== identityOf(refused);
    await this.reading?.catch(() => undefined);
    try {
      if (!differs()) await this.read(true);
    } catch (error) {
      // A caller must not take a bad kubeconfig for a bad object.
      throw new ApiError('Unauthorized', `the API server refused our credentials, and ${messageOf(error)}`);
    }
    return differs();
  }

  close(): void {
    this.access.agent.destroy();
  }

  private read(distrustOld: boolean): Promise<void> {
    this.readAtMs = performance.now();
    return (this.reading ??= accessTo(this.target, this.access, distrustOld)
      .then((access) => {
        if (access.agent !== this.access.agent) retire(this.access.agent);
        this.access = access;
      })
      .finally(() => (this.reading = undefined)));
  }
}

function identityOf({ route, headers, auth }: Access): string {
  return JSON.stringify([route, headers, auth]);
}
