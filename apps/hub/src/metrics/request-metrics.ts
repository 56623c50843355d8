// The costly REST requests, by the limit that bounds them.
import { Counter, Gauge } from 'prom-client';
import { LIMIT_NAMES } from '../limits/user-limits.js';
import type { MetricsContext } from './metrics-context.js';

export function registerRequestMetrics({ registry, limits }: MetricsContext): void {
  const shared = { labelNames: ['limit'], registers: [registry] };
  new Gauge({
    ...shared,
    name: 'unmoor_limited_requests',
    help: 'Lists, plans and streams that are under way, of all users.',
    collect() {
      for (const limit of LIMIT_NAMES) this.set({ limit }, limits.countOf(limit));
    },
  });
  new Counter({
    ...shared,
    name: 'unmoor_limited_requests_refused_total',
    help: 'Requests that got 429 because their user had too many under way.',
    collect() {
      this.reset();
      for (const limit of LIMIT_NAMES) this.inc({ limit }, limits.refused[limit]);
    },
  });
}
