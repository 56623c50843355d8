import type { IntOrPercent } from '#api/schema/fields';

/** A number, or a percentage of `total` rounded up as Kubernetes does. NaN if it is neither. */
export function scaled(value: IntOrPercent, total: number): number {
  if (typeof value === 'number') return Number.isInteger(value) && value >= 0 ? value : NaN;
  return /^(100|\d{1,2})%$/.test(value) ? Math.ceil((Number.parseInt(value, 10) * total) / 100) : NaN;
}

export function isZero(value: IntOrPercent | undefined): boolean {
  return value !== undefined && scaled(value, 100) === 0;
}
