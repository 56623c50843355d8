// What this hub has done. Every series starts at 0, since `increase()` misses a counter's first step otherwise.
import { Counter, Histogram } from 'prom-client';
import { isFinished, REFUSAL_CODES, type Code, type Phase } from '#api/codes';
import { EVENT_OUTCOMES } from '#controllers/view/deeds';
import { secondsSince, type Observed } from './observed.js';

const GRANTS: Code[] = ['WithinBudget', 'BindingFailed', 'NoBudget', 'AlreadyDeleting'];
const REFUSALS: Code[] = [
  ...REFUSAL_CODES,
  'NotPlaced',
  'NoSpareCluster',
  'NamespaceInUse',
  'UpdateRunActive',
  'ViewStale',
];

const DECISIONS: Record<Exclude<Phase, 'Evicting'>, Code[]> = {
  Pending: ['AlreadyReserved', 'ViewStale'],
  Waiting: [...REFUSALS.filter((code) => code !== 'BudgetMisconfigured'), 'AmbiguousBinding'],
  Evicted: [...GRANTS, 'Forced'],
  WouldEvict: [...GRANTS, 'Forced'],
  Blocked: [...REFUSALS, 'TimedOut'],
  Invalid: ['PlacementNotFound', 'PlacementDeleting', 'BindingNotFound', 'AmbiguousBinding'],
};

const POD_DECISIONS: Record<'Admitted' | 'Blocked', Code[]> = {
  Admitted: [...GRANTS, 'ViewStale'],
  Blocked: [...REFUSAL_CODES, 'AlreadyReserved', 'ViewStale'],
};

export function countActivity({ registry, controllers: { view }, runtime, until }: Observed): void {
  const registers = [registry];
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
  for (const [phase, codes] of Object.entries(DECISIONS) as [Phase, Code[]][]) {
    for (const code of codes) decisions.inc({ phase, code }, 0);
    if (isFinished({ status: { phase } })) durations.zero({ phase });
  }
  view.on('decided', until, (eviction) => {
    const { phase = '', code = '' } = eviction.status ?? {};
    decisions.inc({ phase, code });
    if (isFinished(eviction)) durations.observe({ phase }, secondsSince(runtime, eviction.metadata.creationTimestamp));
  });

  const timer = (name: string, help: string): Histogram => new Histogram({ name, help, registers });
  const timers = {
    round: timer('unmoor_round_duration_seconds', 'One round for one placement: look, decide, record and delete.'),
    pod: timer('unmoor_pod_decision_duration_seconds', "From a member's request about a pod to the answer."),
  };
  view.on('timed', until, (work, durationMs) => timers[work].observe(Math.max(0, durationMs) / 1000));

  const podDecisions = new Counter({
    name: 'unmoor_pod_decisions_total',
    help: "This hub's answers to members that asked to evict a pod, with retries and without dry runs.",
    labelNames: ['outcome', 'code'],
    registers,
  });
  for (const [outcome, codes] of Object.entries(POD_DECISIONS)) {
    for (const code of codes) podDecisions.inc({ outcome, code }, 0);
  }
  view.on('reviewed', until, ({ verdict: { allowed, explanation } }) =>
    podDecisions.inc({ outcome: allowed ? 'Admitted' : 'Blocked', code: explanation.code }),
  );

  const events = new Counter({
    name: 'unmoor_kubernetes_events_total',
    help: 'Events that this hub wrote, found written already, failed to write, or dropped from a full queue.',
    labelNames: ['outcome'],
    registers,
  });
  for (const outcome of EVENT_OUTCOMES) events.inc({ outcome }, 0);
  view.on('event', until, (outcome) => events.inc({ outcome }));
}
