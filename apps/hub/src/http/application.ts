// What the REST listener and the pod webhook's listener have in common.
import 'reflect-metadata';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Server as TlsServer } from 'node:tls';
import type { DynamicModule } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter, type NestExpressApplication } from '@nestjs/platform-express';
import { ApiError } from '#api/errors';
import { ConfigModule } from '../config/config.module.js';
import type { ConfigService } from '../config/config.service.js';
import type { KeyPair } from '../config/key-pair.js';
import { nestLogger } from '../config/logger.js';

/** This also bounds the number of event streams and waiting requests. */
const MAX_CONNECTIONS = 10_000;

/** At shutdown, closes each connection as soon as it is idle, and all that remain after the grace period. */
class GracefulAdapter extends ExpressAdapter {
  constructor(private readonly graceMs: number) {
    super();
  }

  override async close(): Promise<void> {
    const server = this.getHttpServer() as Server;
    const idle = setInterval(() => server.closeIdleConnections(), 20);
    const overdue = setTimeout(() => server.closeAllConnections(), this.graceMs);
    await super.close();
    clearInterval(idle);
    clearTimeout(overdue);
  }
}

export async function createApplication(
  module: DynamicModule,
  config: ConfigService,
  httpsOptions: KeyPair | undefined,
  graceMs: number,
): Promise<NestExpressApplication> {
  // Nest's body parser would run before the guards. Each route reads its own body, once it has checked the user.
  const options = { bodyParser: false, abortOnError: false, logger: nestLogger(config.runtime.log), httpsOptions };
  const root = { ...module, imports: [ConfigModule.forRoot(config)] };
  const app = await NestFactory.create<NestExpressApplication>(root, new GracefulAdapter(graceMs), options);
  app.getHttpServer().maxConnections = MAX_CONNECTIONS;
  // Express's own parser silently drops whatever follows the 1,000th "&".
  app.set('query parser', (query: string | null) => Object.fromEntries(new URLSearchParams(query ?? '')));
  app.disable('x-powered-by').set('etag', false);
  return app;
}

/** Returns the URL at which the application listens. */
export async function listen(
  app: NestExpressApplication,
  host: string,
  port: number,
  describeFailure: (error: NodeJS.ErrnoException) => string,
): Promise<string> {
  await app.init();
  const server = await app.listen(port, host).catch((error: unknown) => {
    throw new ApiError('Unavailable', describeFailure(error as NodeJS.ErrnoException));
  });
  const scheme = server instanceof TlsServer ? 'https' : 'http';
  return `${scheme}://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
}
