import { Global, Module, type DynamicModule } from '@nestjs/common';
import { ConfigService } from './config.service.js';
import { FileReloader } from './file-reloader.js';
import { ShutdownService } from './shutdown.service.js';

@Global()
@Module({ providers: [FileReloader, ShutdownService], exports: [ConfigService, FileReloader, ShutdownService] })
export class ConfigModule {
  static forRoot(config: ConfigService): DynamicModule {
    return { module: ConfigModule, providers: [{ provide: ConfigService, useValue: config }] };
  }
}
