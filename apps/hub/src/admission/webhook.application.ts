import { Module } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import type { ConfigService } from '../config/config.service.js';
import { readKeyPair, reloadKeyPair } from '../config/key-pair.js';
import { createApplication, listen } from '../http/application.js';
import { MemberAuthMiddleware } from './member-auth.middleware.js';
import { StatusFilter } from './status.filter.js';
import { DEFAULT_TIMEOUT_SECONDS, POD_GUARD, WebhookController, type PodGuardSource } from './webhook.controller.js';

const TIMEOUTS_MS = {
  handshakeTimeout: 10_000,
  headersTimeout: 10_000,
  requestTimeout: 30_000,
  // This is longer than the API server's 90 seconds, so that it never writes to a connection as we close it.
  keepAliveTimeout: 120_000,
};

@Module({
  controllers: [WebhookController],
  providers: [MemberAuthMiddleware, { provide: APP_FILTER, useClass: StatusFilter }],
})
class WebhookModule {}

export interface Webhook {
  readonly url: string;
  close(): Promise<void>;
}

/** The webhook has a listener of its own, since its clients, credentials and certificate all differ from REST's. */
export async function serveWebhook(config: ConfigService, podGuard: PodGuardSource): Promise<Webhook | undefined> {
  const { options } = config;
  const { webhookPort: port, webhookHost: host = options.host } = options;
  if (port === undefined) return undefined;
  const files = { cert: options.webhookCert, key: options.webhookKey, ca: options.webhookClientCa };
  const pair = await readKeyPair('--webhook', files);
  const httpsOptions = { ...pair, ...TIMEOUTS_MS, ...(pair.ca && { requestCert: true, rejectUnauthorized: true }) };
  const module = { module: WebhookModule, providers: [{ provide: POD_GUARD, useValue: podGuard }] };
  const app = await createApplication(module, config, httpsOptions, DEFAULT_TIMEOUT_SECONDS * 1000);
  try {
    const auth = app.get(MemberAuthMiddleware);
    app.use(auth.use.bind(auth));
    const url = await listen(
      app,
      host,
      port,
      ({ message }) => `the webhook cannot listen on ${host}:${port}: ${message}`,
    );
    reloadKeyPair(app, '--webhook', files);
    return { url, close: () => app.close() };
  } catch (error) {
    await app.close();
    throw error;
  }
}
