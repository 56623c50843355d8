import type { Taint, Toleration } from './schemas.js';

export const CORDON: Taint = { key: 'cordon-key', value: 'cordon-value', effect: 'NoSchedule' };

export function isCordon({ key, value, effect }: Taint): boolean {
  return key === CORDON.key && value === CORDON.value && effect === CORDON.effect;
}

export function isCordoned(member: { readonly taints?: readonly Taint[] } | undefined): boolean {
  return member?.taints?.some(isCordon) ?? false;
}

export function withCordon(taints: readonly Taint[], cordoned: boolean): Taint[] {
  const others = taints.filter((taint) => !isCordon(taint));
  return cordoned ? [...others, CORDON] : others;
}

export function tolerates(tolerations: readonly Toleration[] | undefined, taint: Taint): boolean {
  return (tolerations ?? []).some(({ key = '', operator, value = '', effect = '' }) => {
    const matches =
      operator === 'Exists' ? key === '' || key === taint.key : key === taint.key && value === (taint.value ?? '');
    return matches && (effect === '' || effect === taint.effect);
  });
}
