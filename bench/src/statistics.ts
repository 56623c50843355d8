export function quantile(values: number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)] ?? NaN;
}

export const median = (values: number[]) => quantile(values, 0.5);

export const rounded = (value: number) => String(Number(value.toPrecision(3)));

/** "12 (10–15)": the median, and the lowest and highest. */
export function spread(values: number[]): string {
  const range = values.length > 1 ? ` (${rounded(Math.min(...values))}–${rounded(Math.max(...values))})` : '';
  return values.length > 0 ? rounded(median(values)) + range : 'not measured';
}

export interface Row {
  work: string;
  figures: string;
  /** NaN if a contender was missing. */
  value?: number;
  target?: [comparison: '≥' | '≤', bound: number, unit: string];
}

export function lineOf({ work, figures, value = NaN, target }: Row): string {
  if (!target) return `| ${work} | ${figures} | | | |`;
  const [comparison, bound, unit] = target;
  const met = comparison === '≥' ? value >= bound : value <= bound;
  const [result, verdict] = Number.isNaN(value)
    ? ['', 'not measured']
    : [rounded(value) + unit, met ? 'met' : '**missed**'];
  return `| ${work} | ${figures} | ${result} | ${comparison} ${bound}${unit} | ${verdict} |`;
}
