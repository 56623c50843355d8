import { Global, Module } from '@nestjs/common';
import type { MemberDirectory } from '#pods/members/member-directory';
import { ConfigService } from '../config/config.service.js';
import { MEMBERS, ReconcilersService } from './reconcilers.service.js';

async function createMemberDirectory({ options, runtime }: ConfigService): Promise<MemberDirectory | undefined> {
  if (!options.memberKubeconfig && !options.memberSecrets) return undefined;
  // The Kubernetes client is slow to load, and embedded mode needs it for nothing else.
  return new (await import('#pods/members/member-directory')).MemberDirectory(runtime);
}

@Global()
@Module({
  providers: [{ provide: MEMBERS, useFactory: createMemberDirectory, inject: [ConfigService] }, ReconcilersService],
  exports: [ReconcilersService],
})
export class ReconcilersModule {}
