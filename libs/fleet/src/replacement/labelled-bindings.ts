// The bindings that unmoor has created and that still have its label, for the metrics and the doctor.
import type { BindingFacts } from '#kubefleet/binding';
import type { Fleet } from '../fleet.js';

export function replacementsIn({ bindings }: Fleet): BindingFacts[] {
  const labelled = bindings.groups('replacement').flatMap((placement) => bindings.by('replacement', placement));
  return labelled.filter(({ leaving }) => !leaving);
}

/** Whether an eviction still waits on it. If none does, it is left over. */
export function isRecorded(fleet: Fleet, binding: BindingFacts): boolean {
  return fleet.ledgers.get(fleet.placementOf(binding)?.uid ?? '')?.spec.replacement?.bindingName === binding.name;
}
