import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError } from '#api/errors';
import type { Kind } from '#api/kind';
import type { Access, Credentials } from './credentials.js';
import { requireUndiscovered } from './discovery.js';
import { networkError, statusError } from './failures.js';
import { Semaphore } from './semaphore.js';

const MAX_SOCKETS = 32;
const MAX_WAITING = 20_000;
const MAX_ATTEMPTS = 5;
const MAX_RETRY_AFTER_MS = 10_000;
/** No write can test etcd's quota without changing something, so a refusal is believed for this long. */
const ETCD_FULL_MS = 30_000;
const MAX_REPLY_BYTES = 256 * 2 ** 20;

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export interface Call {
  method: Method;
  path: string;
  body?: unknown;
  /** Default: JSON. */
  accept?: string;
  /** Named in the error if its CRD is missing. */
  kind?: Kind;
  signal?: AbortSignal;
}

interface Reply {
  response: IncomingMessage;
  /** Undefined for a stream, or if it is not JSON. */
  body?: unknown;
}

interface SharedState {
  readonly open: Set<ClientRequest>;
  closed: boolean;
  etcdFullAtMs: number;
}

/** A keep-alive connection turned out to be closed, so a read may simply be sent again. */
class StaleSocket extends Error {}

/**
 * HTTP to one API server. A call is repeated only when it is known to have had no effect.
 * @kubernetes/client-node would make a TLS handshake for each request.
 */
export class Client {
  private readonly semaphore = new Semaphore(MAX_SOCKETS, MAX_WAITING);

  constructor(
    private readonly credentials: Credentials,
    private readonly timeoutMs: number,
    private readonly state: SharedState = { open: new Set(), closed: false, etcdFullAtMs: -Infinity },
  ) {}

  /** A client whose calls never wait for this one's, nor this one's for them. Closing either closes both. */
  withOwnConnections(): Client {
    return new Client(this.credentials, this.timeoutMs, this.state);
  }

  get server(): string {
    return this.credentials.current().server.origin;
  }

  get credentialExpiresAtMs(): number | undefined {
    return this.credentials.current().expiresAtMs;
  }

  /** Whether a write has lately been refused because etcd has reached its quota. */
  get isEtcdFull(): boolean {
    return performance.now() - this.state.etcdFullAtMs < ETCD_FULL_MS;
  }

  async json(call: Call): Promise<unknown> {
    const { body } = await this.sendWithRetries(call, (access) => {
      const deadlineMs = performance.now() + this.timeoutMs;
      return this.semaphore.run(() => this.send(access, call, deadlineMs - performance.now(), false));
    });
    if (body !== undefined) return body;
    throw new ApiError('Unavailable', `${this.server} did not answer with JSON; is it a Kubernetes API server?`);
  }

  /** Bypasses the semaphore, so that watches never starve requests. */
  async stream(call: Call): Promise<IncomingMessage> {
    return (await this.sendWithRetries(call, (access) => this.send(access, call, this.timeoutMs, true))).response;
  }

  get isClosed(): boolean {
    return this.state.closed;
  }

  close(): void {
    this.state.closed = true;
    for (const request of this.state.open) request.destroy(closedError());
    this.credentials.close();
  }

  private async sendWithRetries(call: Call, send: (access: Access) => Promise<Reply>): Promise<Reply> {
    for (let attempt = 1, renewed = false; ; attempt++) {
      const access = this.credentials.current();
      const mayRetry = attempt < MAX_ATTEMPTS;
      let reply: Reply;
      try {
        reply = await send(access);
      } catch (error) {
        if (error instanceof StaleSocket && mayRetry) continue;
        throw networkError(access.server.origin, error, access.proxy);
      }
      const { statusCode = 0, headers } = reply.response;
      if (statusCode < 300) return reply;
      if (statusCode === 429 && mayRetry) {
        // The jitter keeps refused calls from all coming back together.
        const delayMs = retryAfterMs(headers['retry-after']) * (1 + Math.random() / 4);
        await sleep(delayMs, undefined, { signal: call.signal });
      } else if (statusCode === 401 && !renewed && (await this.credentials.replace(access))) {
        renewed = true;
      } else {
        const error = statusError(access.server.origin, statusCode, reply.body, call.kind);
        if (statusCode >= 500 && error.message.includes('mvcc: database space exceeded'))
          this.state.etcdFullAtMs = performance.now();
        if (error.reason === 'NotInstalled' && call.kind)
          await requireUndiscovered(call.kind, access.server.origin, (path) =>
            this.json({ method: 'GET', path, signal: call.signal }),
          );
        throw error;
      }
    }
  }

  private send(access: Access, call: Call, timeoutMs: number, streaming: boolean): Promise<Reply> {
    const { server, agent, auth, servername } = access;
    const { method, signal } = call;
    const late = (): Error => new Error(`no answer within ${this.timeoutMs / 1000} seconds`);
    return new Promise((resolve, reject) => {
      if (this.state.closed) throw closedError();
      if (timeoutMs <= 0) throw late();
      const payload = call.body === undefined ? undefined : JSON.stringify(call.body);
      const headers = { ...access.headers, accept: call.accept ?? 'application/json', 'user-agent': 'unmoor' };
      if (payload !== undefined) {
        const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
        Object.assign(headers, { 'content-type': type, 'content-length': Buffer.byteLength(payload) });
      }
      const { protocol, port, pathname } = server;
      const host = server.hostname.replace(/^\[|\]$/g, '');
      const path = pathname === '/' ? call.path : pathname + call.path;
      const options = { protocol, host, port, path, method, headers, agent, auth, servername, signal };
      const request = (protocol === 'https:' ? https : http).request(options);
      const fail = (error: Error): void => {
        clearTimeout(timer);
        reject(error);
        request.destroy();
      };
      const timer = setTimeout(() => fail(late()), timeoutMs);
      this.state.open.add(request);
      request.on('close', () => this.state.open.delete(request));
      request.on('error', (error: NodeJS.ErrnoException) => {
        const stale = method === 'GET' && request.reusedSocket && ['ECONNRESET', 'EPIPE'].includes(error.code ?? '');
        fail(stale ? new StaleSocket(error.message) : error);
      });
      request.on('response', (response) => {
        const finish = (body?: unknown): void => {
          clearTimeout(timer);
          resolve({ response, body });
        };
        response.on('error', fail);
        if (streaming && response.statusCode === 200) finish();
        else readJson(response, finish, fail);
      });
      request.end(payload);
    });
  }
}

function closedError(): ApiError {
  return new ApiError('Unavailable', 'the connection to the API server is closed');
}

function retryAfterMs(header = ''): number {
  return Math.min(/^\d+$/.test(header) ? Number(header) * 1000 : 1000, MAX_RETRY_AFTER_MS);
}

function readJson(response: IncomingMessage, finish: (body?: unknown) => void, fail: (error: Error) => void): void {
  const chunks: Buffer[] = [];
  let bytes = 0;
  response.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes <= MAX_REPLY_BYTES) chunks.push(chunk);
    else fail(new ApiError('TooLarge', 'the API server sent more than 256 MiB; ask for a smaller page'));
  });
  response.on('end', () => {
    try {
      finish(JSON.parse(Buffer.concat(chunks).toString()));
    } catch {
      finish();
    }
  });
}
