import { Module } from '@nestjs/common';
import { APP_FILTER, APP_GUARD, APP_INTERCEPTOR, APP_PIPE } from '@nestjs/core';
import { AdmissionModule } from './admission/admission.module.js';
import { AuthGuard } from './auth/auth.guard.js';
import { AuthModule } from './auth/auth.module.js';
import { DashboardModule } from './dashboard/dashboard.module.js';
import { EventsModule } from './events/events.module.js';
import { FleetModule } from './fleet/fleet.module.js';
import { HealthModule } from './health/health.module.js';
import { HistoryModule } from './history/history.module.js';
import { ProblemFilter } from './http/problem.filter.js';
import { QueryNamesGuard, queryValidationPipe } from './http/query-validation.js';
import { LimitsModule } from './limits/limits.module.js';
import { UserLimitsInterceptor } from './limits/user-limits.interceptor.js';
import { MetricsModule } from './metrics/metrics.module.js';
import { ReconcilersModule } from './reconcilers/reconcilers.module.js';
import { ResourcesModule } from './resources/resources.module.js';
import { StoreModule } from './store/store.module.js';
import { WorkersModule } from './workers/workers.module.js';

/**
 * Shutdown follows Nest's phases. Within a phase, the global modules come last, in the reverse of their order here.
 * 1. `onModuleDestroy`: /readyz starts to fail, and streams and waiting requests end.
 * 2. `beforeApplicationShutdown`: the pod webhook closes, and then the reconcilers finish their rounds.
 * 3. Nest closes the REST listener.
 * 4. `onApplicationShutdown`: the connections to the members close, and the store closes last.
 */
@Module({
  imports: [
    StoreModule,
    ReconcilersModule,
    AuthModule,
    LimitsModule,
    WorkersModule,
    ResourcesModule,
    HistoryModule,
    EventsModule,
    FleetModule,
    HealthModule,
    MetricsModule,
    DashboardModule,
    AdmissionModule,
  ],
  providers: [
    { provide: APP_GUARD, useClass: AuthGuard },
    { provide: APP_GUARD, useClass: QueryNamesGuard },
    { provide: APP_INTERCEPTOR, useClass: UserLimitsInterceptor },
    { provide: APP_PIPE, useValue: queryValidationPipe },
    { provide: APP_FILTER, useClass: ProblemFilter },
  ],
})
export class HubModule {}
