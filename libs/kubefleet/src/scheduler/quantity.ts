// Kubernetes quantities, such as "500m" and "1.5Gi". The client library's reader rounds them and rejects fractions.

export interface Quantity {
  /** The exact value in billionths, which is as fine as Kubernetes keeps it. Comparisons use this. */
  readonly nanos: bigint;
  /** The floating-point value from which the scheduler works out a property sorter's score. */
  readonly approximate: number;
}

const QUANTITY = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const POWERS_OF_TEN: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const BINARY_PREFIXES = 'KMGTPE';
const NANO_DIGITS = 9;
/** Kubernetes caps a quantity that has a binary suffix at the largest 64-bit integer. */
const MAX_BINARY_NANOS = (2n ** 63n - 1n) * 10n ** BigInt(NANO_DIGITS);
/** A member reports its own properties, so one such as "1e999999999" must not be expanded. */
const MAX_SCALE = 1000;

/** Undefined if the text is not a quantity. */
export function parseQuantity(text: string): Quantity | undefined {
  const match = QUANTITY.exec(text);
  if (!match) return undefined;
  const [, sign, whole = '', fraction = '', binary, decimal = '', exponent = '0'] = match;
  const scale = (POWERS_OF_TEN[decimal] ?? Number(exponent)) - fraction.length;
  if (Math.abs(scale) > MAX_SCALE) return undefined;

  const digits = BigInt(whole + fraction) * (binary ? 1024n ** BigInt(BINARY_PREFIXES.indexOf(binary) + 1) : 1n);
  const nanos = timesPowerOfTen(digits, scale + NANO_DIGITS);
  const size = binary && nanos > MAX_BINARY_NANOS ? MAX_BINARY_NANOS : nanos;
  const approximate = size === 0n ? 0 : Number(digits) * Number(`1e${scale}`);
  return sign === '-' ? { nanos: -size, approximate: -approximate } : { nanos: size, approximate };
}

/** Rounds up, as Kubernetes does, so that a tiny amount never becomes none. */
function timesPowerOfTen(value: bigint, power: number): bigint {
  const factor = 10n ** BigInt(Math.abs(power));
  return power >= 0 ? value * factor : (value + factor - 1n) / factor;
}
