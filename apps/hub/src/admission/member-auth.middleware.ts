import type { TLSSocket } from 'node:tls';
import { Injectable, type NestMiddleware, type OnModuleInit } from '@nestjs/common';
import type { NextFunction, Request, Response } from 'express';
import { ApiError } from '#api/errors';
import { ConfigService } from '../config/config.service.js';
import { FileReloader } from '../config/file-reloader.js';
import { clusterOfPath, readSecrets } from './credential.js';

/**
 * Authenticates a member's API server before its body is read. This is not a guard, since it must run before routing:
 * the path is the credential, and the router would quote it in its errors.
 */
@Injectable()
export class MemberAuthMiddleware implements NestMiddleware, OnModuleInit {
  private secrets: string[] = [];

  constructor(
    private readonly config: ConfigService,
    private readonly reloader: FileReloader,
  ) {}

  async onModuleInit(): Promise<void> {
    const { webhookSecretFile: file = '' } = this.config.options;
    const read = (): Promise<string[]> => readSecrets(file);
    const use = (secrets: string[]): void => void (this.secrets = secrets);
    use(await read());
    void this.reloader.follow('webhook secret', file, read, use);
  }

  use({ path, method, socket }: Request, _response: Response, next: NextFunction): void {
    const cluster = clusterOfPath(this.secrets, path);
    if (cluster === undefined)
      throw new ApiError('Unauthorized', "this is no member's address; make it again with: unmoor webhook-config");
    if (this.config.options.webhookClientCa && (socket as TLSSocket).getPeerCertificate().subject.CN !== cluster)
      throw new ApiError('Forbidden', `the client certificate's common name must be ${cluster}`);
    if (method !== 'POST') throw new ApiError('NotAllowed', 'send an AdmissionReview by POST');
    next();
  }
}
