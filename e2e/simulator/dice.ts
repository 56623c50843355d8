/** All the chance in a run. The generator is mulberry32. */
export class Dice {
  private state: number;

  constructor(seed: number) {
    // Neighbouring seeds must not give the same stream, one step apart.
    this.state = Math.imul(seed ^ (seed >>> 16), 0x45d9f3b) ^ 0x9e3779b9;
  }

  readonly random = (): number => {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };

  chance(probability: number): boolean {
    return probability > 0 && this.random() < probability;
  }

  /** Both ends included. */
  between(low: number, high: number): number {
    return low + Math.floor(this.random() * (high - low + 1));
  }

  /** Every order of magnitude is as likely as the next, so a delay may race with one request or with a timeout. */
  spread(low: number, high: number): number {
    return Math.round(low * (high / low) ** this.random());
  }

  /** Undefined for an empty list. */
  any<T>(items: readonly T[]): T | undefined {
    return items[Math.floor(this.random() * items.length)];
  }

  pick<T>(...items: [T, ...T[]]): T {
    return this.any(items) as T;
  }

  some<T>(items: readonly T[], count: number): T[] {
    const left = [...items];
    while (left.length > count) left.splice(this.between(0, left.length - 1), 1);
    return left;
  }
}
