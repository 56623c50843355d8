import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { isFinished } from '#api/codes';
import type { Controllers } from '#controllers/controllers';
import type { Runtime } from '#controllers/runtime';

/** No label holds a name, so the number of series does not grow with the fleet. */
export function metricsOf(controllers: Controllers, runtime: Runtime, until: AbortSignal): Registry {
  const { view } = controllers;
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  const gauge = (name: string, help: string, read: () => number): Gauge =>
    new Gauge({
      name,
      help,
      registers,
      collect() {
        this.set(read());
      },
    });
  const secondsSince = (time: string): number => Math.max(0, (runtime.now() - Date.parse(time)) / 1000);

  const decisions = new Counter({
    name: 'unmoor_decisions_total',
    help: 'Evictions that this hub moved to a new phase or code.',
    labelNames: ['phase', 'code'],
    registers,
  });
  const durations = new Histogram({
    name: 'unmoor_eviction_duration_seconds',
    help: 'From creation, which is known only to the second, to finished.',
    labelNames: ['phase'],
    buckets: [1, 2, 5, 15, 60, 300, 1800, 7200],
    registers,
  });
  view.on('decided', until, (eviction) => {
    const { phase = '', code = '' } = eviction.status ?? {};
    decisions.inc({ phase, code });
    if (isFinished(eviction)) durations.observe({ phase }, secondsSince(eviction.metadata.creationTimestamp));
  });

  gauge('unmoor_ready', '1 if /readyz passes.', () => Number(controllers.problems().length === 0));
  gauge('unmoor_leading', '1 if this hub is deciding, and 0 on a standby.', () => Number(controllers.leading));
  gauge('unmoor_queue_depth', 'Placements that are in a round or waiting for one.', () => controllers.queueDepth);
  gauge(
    'unmoor_view_age_seconds',
    'Since the least recently heard watch gave a sign of life.',
    () => view.ageMs() / 1000,
  );
  gauge('unmoor_oldest_unfinished_eviction_seconds', 'The age of the oldest eviction that has not finished.', () =>
    view.evictions
      .groups('live')
      .flatMap((key) => view.evictions.by('live', key))
      .reduce((oldest, { metadata }) => Math.max(oldest, secondsSince(metadata.creationTimestamp)), 0),
  );
  gauge('unmoor_budgets_allowing_nothing', 'Budgets that let one of their placements lose nothing now.', () =>
    [...view.budgetStatuses.values()].reduce((count, { blocked }) => count + Number(blocked !== undefined), 0),
  );
  return registry;
}
