import { Module } from '@nestjs/common';
import { RESOURCES } from '#services/resource-registry';
import { AuthorizedBodyReader } from './authorized-body.reader.js';
import { ManifestParser } from './manifest-parser.js';
import { ApplyController, controllersOf } from './resources.controller.js';
import { ResourcesService } from './resources.service.js';

@Module({
  controllers: [...RESOURCES.flatMap(controllersOf), ApplyController],
  providers: [ResourcesService, AuthorizedBodyReader, ManifestParser],
})
export class ResourcesModule {}
