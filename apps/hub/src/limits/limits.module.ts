import { Global, Module } from '@nestjs/common';
import { TimeSlices } from './time-slices.js';
import { UserLimits } from './user-limits.js';

@Global()
@Module({ providers: [TimeSlices, UserLimits], exports: [TimeSlices, UserLimits] })
export class LimitsModule {}
