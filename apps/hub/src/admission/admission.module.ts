import { Module } from '@nestjs/common';
import { AdmissionService } from './admission.service.js';

@Module({ providers: [AdmissionService] })
export class AdmissionModule {}
