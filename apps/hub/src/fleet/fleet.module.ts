import { Module } from '@nestjs/common';
import { FleetController } from './fleet.controller.js';
import { PlansService } from './plans.service.js';

@Module({ controllers: [FleetController], providers: [PlansService] })
export class FleetModule {}
