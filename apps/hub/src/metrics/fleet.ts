// The fleet as this hub's view shows it. Every replica says the same, leader or not.
import { Gauge } from 'prom-client';
import { BLOCKER_CODES, DRAIN_PHASES, isDrainFinished, MEMBER_HEALTHS, REFUSAL_CODES } from '#api/codes';
import { BUDGET, MEMBER_BUDGET, NAMESPACED_BUDGET, POD_BUDGET, type Kind } from '#api/kind';
import type { ClusterDrain } from '#api/kinds/drain';
import type { DisruptionBudget } from '#api/kinds/budget';
import { keyOf } from '#api/object';
import type { Eviction } from '#controllers/view/view';
import { secondsSince, type Observed } from './observed.js';

const BUDGET_KINDS: readonly Kind[] = [BUDGET, NAMESPACED_BUDGET, MEMBER_BUDGET, POD_BUDGET];
const UNFINISHED_PHASES = ['Pending', 'Waiting', 'Evicting'];

/** What an enforced budget's status says that it refuses with. */
function refusalOf({ spec, status }: DisruptionBudget): string | undefined {
  if (spec.enforcement === 'Warn') return undefined;
  const [valid, allowed] = ['Valid', 'DisruptionAllowed'].map((name) =>
    status?.conditions?.find(({ type, status: holds }) => type === name && holds === 'False'),
  );
  return REFUSAL_CODES.find((code) => code === (valid ?? allowed)?.reason);
}

export function gaugeFleet({ registry, controllers: { view }, runtime, until }: Observed): void {
  /** Half a view would give wrong numbers, so until it is whole there are none. */
  const gauge = (name: string, help: string, labelNames: string[], fill: (gauge: Gauge) => void): Gauge =>
    new Gauge({
      name,
      help,
      labelNames,
      registers: [registry],
      collect() {
        this.reset();
        if (view.synced) fill(this);
      },
    });

  const evictionsIn = (phase: string): Eviction[] =>
    view.evictions
      .groups('live')
      .flatMap((key) => view.evictions.by('live', key))
      .filter(({ status }) => (status?.phase ?? 'Pending') === phase);
  gauge('unmoor_unfinished_evictions', 'Evictions that have not finished.', ['phase'], (self) => {
    for (const phase of UNFINISHED_PHASES) self.set({ phase }, evictionsIn(phase).length);
  });
  gauge('unmoor_oldest_unfinished_eviction_seconds', 'The age of the oldest in each phase.', ['phase'], (self) => {
    for (const phase of UNFINISHED_PHASES) {
      const ages = evictionsIn(phase).map(({ metadata }) => secondsSince(runtime, metadata.creationTimestamp));
      const oldest = ages.reduce((a, b) => Math.max(a, b), 0);
      self.set({ phase }, oldest);
    }
  });

  const drains = (): ClusterDrain[] => [...view.drains.values()].filter(({ spec }) => !spec.cordonOnly);
  gauge('unmoor_drains', 'Drains that exist, other than plain cordons.', ['phase'], (self) => {
    for (const phase of DRAIN_PHASES) if (phase !== 'Cordoned') self.set({ phase }, 0);
    for (const { status } of drains()) self.inc({ phase: status?.phase ?? 'Pending' });
  });
  gauge(
    'unmoor_drain_blockers',
    'What holds up the drains that are neither finished nor paused by a person.',
    ['code'],
    (self) => {
      for (const code of BLOCKER_CODES) self.set({ code }, 0);
      for (const { spec, status } of drains()) {
        if (isDrainFinished({ status })) continue;
        // A failed cluster keeps its blockers as a record, and holds nothing up.
        const failed = new Set(status?.clusters?.filter(({ phase }) => phase === 'Failed').map(({ name }) => name));
        for (const { cluster, code } of status?.blockers ?? []) {
          // A drain pauses itself when a cluster is not back in service in time, and someone must be told.
          if (!failed.has(cluster) && (!spec.paused || code === 'TimedOut')) self.inc({ code });
        }
      }
    },
  );

  gauge('unmoor_members', 'Member clusters. A silent one has sent no heartbeat for 5 minutes.', ['health'], (self) => {
    for (const health of MEMBER_HEALTHS) self.set({ health }, 0);
    for (const { name } of view.fleet.members.values()) self.inc({ health: view.fleet.healthOf(name, runtime.now()) });
  });

  const refusing = new Map<string, { kind: string; code: string }>();
  view.on('set', until, (kind, ref, object) => {
    if (!BUDGET_KINDS.includes(kind)) return;
    const [id, code] = [`${kind.kind} ${keyOf(ref)}`, object && refusalOf(object as DisruptionBudget)];
    if (code) refusing.set(id, { kind: kind.kind, code });
    else refusing.delete(id);
  });
  gauge('unmoor_budgets_allowing_nothing', 'Enforced budgets that would refuse now.', ['kind', 'code'], (self) => {
    for (const { kind } of BUDGET_KINDS) for (const code of REFUSAL_CODES) self.set({ kind, code }, 0);
    for (const labels of refusing.values()) self.inc(labels);
  });
}
