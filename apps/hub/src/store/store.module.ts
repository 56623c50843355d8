import { Global, Module } from '@nestjs/common';
import { ConfigService } from '../config/config.service.js';
import { StoreService, openStore } from './store.service.js';

// Nest runs no shutdown hook if a provider fails to be created, which would leave the store open. So in every other
// module, a step that can fail belongs in `onModuleInit`, and not in a constructor or a factory.
@Global()
@Module({
  providers: [{ provide: StoreService, useFactory: openStore, inject: [ConfigService] }],
  exports: [StoreService],
})
export class StoreModule {}
