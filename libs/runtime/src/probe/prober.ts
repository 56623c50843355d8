import { messageOf } from '#api/errors';
import type { HttpProbe } from '#api/kinds/health-gate';
import type { Budget } from '#engine/model';
import type { GateReading } from '#engine/rules/rule';

/** Probes a health gate. `namespace` is set for a namespaced budget, which may read only the Secrets there. */
export type Prober = (http: HttpProbe, namespace: string | undefined, signal: AbortSignal) => Promise<GateReading>;

/** Any error closes the gate. */
export async function readGate(prober: Prober, budget: Budget, signal: AbortSignal): Promise<GateReading> {
  try {
    if (!budget.rules.healthGate) throw new Error('the budget has no health gate');
    return await prober(budget.rules.healthGate.http, budget.namespace, signal);
  } catch (error) {
    return { open: false, message: messageOf(error) };
  }
}
