import { Injectable, type BeforeApplicationShutdown } from '@nestjs/common';
import { ConfigService } from '../config/config.service.js';
import { ReconcilersService } from '../reconcilers/reconcilers.service.js';
import { serveWebhook, type Webhook } from './webhook.application.js';

/** Starts and stops the pod webhook, which is a second Nest application. */
@Injectable()
export class AdmissionService implements BeforeApplicationShutdown {
  private webhook?: Webhook;

  constructor(
    private readonly config: ConfigService,
    private readonly reconcilers: ReconcilersService,
  ) {}

  /** Returns the webhook's URL, or nothing without `--webhook-port`. */
  async listen(): Promise<string | undefined> {
    this.webhook = await serveWebhook(this.config, () => this.reconcilers.manager.pods);
    return this.webhook?.url;
  }

  async beforeApplicationShutdown(): Promise<void> {
    await this.webhook?.close();
  }
}
