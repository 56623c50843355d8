import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request } from 'node:https';
import type { AddressInfo } from 'node:net';
import type { ApiServer } from './api-server.js';

export interface Seen {
  method: string;
  /** With its query. */
  path: string;
  watch: boolean;
}

/** Text that the path must contain, such as a plural, or any test. Unset matches all. */
export type Match = string | ((seen: Seen) => boolean);

/** The next `times` requests that match. */
interface Which {
  times?: number;
  match?: Match;
}

interface Watch {
  seen: Seen;
  response: ServerResponse;
  /** What is held back; null is the end of the stream. */
  held: (Buffer | null)[];
  silenced: boolean;
}

interface Fault {
  match: (seen: Seen) => boolean;
  times: number;
  act: (response: ServerResponse, forward: (then: () => void) => void) => void;
}

function matches(match: Match | undefined, seen: Seen): boolean {
  return typeof match === 'function' ? match(seen) : seen.path.includes(match ?? '');
}

function status(code: number, reason: string): object {
  return { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason, message: `${reason} (from the proxy)` };
}

const EXPIRED_EVENT = `${JSON.stringify({ type: 'ERROR', object: status(410, 'Expired') })}\n`;

/** Stands on loopback before a test's API server, with that server's certificate, and makes the network bad. */
export class DelayingProxy {
  /** Every request so far. */
  readonly requests: Seen[] = [];
  connections = 0;
  /** Added before each request is passed on. */
  latencyMs = 0;
  url = '';
  /** The admin's, through this proxy. */
  kubeconfig = '';
  private readonly watches = new Set<Watch>();
  private holds: (Match | undefined)[] = [];
  private faults: Fault[] = [];
  private readonly server;
  private readonly agent;

  constructor(private readonly api: ApiServer) {
    const cert = readFileSync(api.certFile);
    this.agent = new Agent({ ca: cert, keepAlive: true });
    this.server = createServer({ cert, key: readFileSync(api.keyFile), keepAliveTimeout: 0 }, (incoming, response) =>
      this.serve(incoming, response),
    );
    this.server.on('secureConnection', () => this.connections++);
  }

  async start(): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `https://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    this.kubeconfig = this.api.writeKubeconfig({ server: this.url });
    return this;
  }

  count(match?: Match): number {
    return this.requests.filter((seen) => matches(match, seen)).length;
  }

  openWatches(match?: Match): number {
    return this.matching(match).length;
  }

  /** Holds back the events of open and later watches. Other requests pass. */
  holdWatches(match?: Match): void {
    this.holds.push(match);
  }

  /** How many chunks are being held back. */
  held(match?: Match): number {
    return this.matching(match).reduce((sum, watch) => sum + watch.held.length, 0);
  }

  releaseWatches(): void {
    this.holds = [];
    for (const watch of this.watches) this.flush(watch);
  }

  /** Breaks the connections of open watches. */
  cutWatches(match?: Match): void {
    for (const { response } of this.matching(match)) response.destroy();
  }

  /** Open watches stay open and never send anything again, not even their end. */
  silenceWatches(match?: Match): void {
    for (const watch of this.matching(match)) watch.silenced = true;
  }

  /** Ends open watches with a 410 event, dropping what is held. */
  expireWatches(match?: Match): void {
    for (const watch of this.matching(match)) {
      watch.silenced = true;
      watch.response.end(EXPIRED_EVENT);
    }
  }

  /** Answers the next requests with this code, and does not pass them on. */
  refuse(code: number, { times = 1, match = '', headers = {} }: Which & { headers?: object } = {}): void {
    this.inject(match, times, (response) => {
      response.writeHead(code, { 'content-type': 'application/json', ...headers });
      response.end(JSON.stringify(status(code, 'Refused')));
    });
  }

  throttle({ retryAfterSeconds = 1, ...which }: Which & { retryAfterSeconds?: number } = {}): void {
    this.refuse(429, { ...which, headers: { 'retry-after': retryAfterSeconds } });
  }

  /** The next requests take effect, but their connections break before the reply. */
  loseReplies({ times = 1, match = '' }: Which = {}): void {
    this.inject(match, times, (response, forward) => forward(() => response.destroy()));
  }

  /** The next requests are neither passed on nor answered. */
  stall({ times = 1, match = '' }: Which = {}): void {
    this.inject(match, times, () => undefined);
  }

  /** Makes the network good again, and forgets the requests seen. */
  reset(): void {
    [this.faults, this.latencyMs, this.connections, this.requests.length] = [[], 0, 0, 0];
    this.releaseWatches();
  }

  async stop(): Promise<void> {
    const closed = once(this.server.close(), 'close');
    this.server.closeAllConnections();
    this.agent.destroy();
    await closed;
  }

  private inject(match: Match, times: number, act: Fault['act']): void {
    this.faults.push({ match: (seen) => matches(match, seen), times, act });
  }

  private matching(match?: Match): Watch[] {
    return [...this.watches].filter(({ seen }) => matches(match, seen));
  }

  private flush(watch: Watch): void {
    if (watch.silenced || this.holds.some((match) => matches(match, watch.seen))) return;
    for (const chunk of watch.held.splice(0)) {
      if (chunk) watch.response.write(chunk);
      else watch.response.end();
    }
  }

  private serve(incoming: IncomingMessage, response: ServerResponse): void {
    const { method = 'GET', url: path = '/', headers } = incoming;
    const seen = { method, path, watch: /[?&]watch=(true|1)/.test(path) };
    this.requests.push(seen);
    const forward = (instead?: () => void) => {
      if (response.destroyed) return;
      const upstream = request(this.api.url, { method, path, headers, agent: this.agent }, (reply) => {
        reply.on('error', () => response.destroy());
        if (instead) return void reply.resume().on('end', instead);
        response.writeHead(reply.statusCode ?? 502, reply.headers);
        if (seen.watch && reply.statusCode === 200) this.relay(seen, reply, response);
        else reply.pipe(response);
      });
      upstream.on('error', () => response.destroy());
      response.on('close', () => upstream.destroy());
      incoming.pipe(upstream);
    };
    const fault = this.faults.find(({ match, times }) => times > 0 && match(seen));
    if (fault) {
      fault.times--;
      fault.act(response, forward);
    } else if (this.latencyMs > 0) setTimeout(forward, this.latencyMs);
    else forward();
  }

  private relay(seen: Seen, reply: IncomingMessage, response: ServerResponse): void {
    const watch: Watch = { seen, response, held: [], silenced: false };
    const take = (chunk: Buffer | null = null) => {
      watch.held.push(chunk);
      this.flush(watch);
    };
    this.watches.add(watch);
    response.on('close', () => this.watches.delete(watch)).flushHeaders();
    reply.on('data', take).on('end', take);
  }
}

export function startDelayingProxy(api: ApiServer): Promise<DelayingProxy> {
  return new DelayingProxy(api).start();
}
