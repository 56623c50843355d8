import { MAX_ALIAS_GROWTH, MAX_ALIAS_VALUES, MAX_DEPTH, MIB } from './limits.js';
import { ParseError } from './syntax.js';

/** Refuses a "billion laughs" input, by measuring its values with every alias written out before they are used. */
export class AliasLimit {
  private remaining = MAX_ALIAS_GROWTH;
  private remainingValues = MAX_ALIAS_VALUES;

  /** Raises the limit by the size of the input's own text, so that only what aliases add counts against it. */
  credit(characters: number): void {
    this.remaining += 2 * characters;
    this.remainingValues += characters;
  }

  charge(value: unknown, depth = 0): void {
    this.remaining -= typeof value === 'string' ? value.length + 1 : 1;
    if (this.remaining < 0 || depth > MAX_DEPTH) {
      const limits = `add more than ${MAX_ALIAS_GROWTH / MIB} MiB or nest more than ${MAX_DEPTH} deep`;
      throw new ParseError(`its aliases ${limits}; write the values out`);
    }
    if (--this.remainingValues < 0)
      throw new ParseError(`its aliases add more than ${MAX_ALIAS_VALUES.toLocaleString('en')} values; write them out`);
    if (typeof value !== 'object' || value === null) return;
    if (Array.isArray(value)) for (const item of value) this.charge(item, depth + 1);
    else {
      for (const [key, item] of Object.entries(value)) {
        this.remaining -= key.length;
        this.charge(item, depth + 1);
      }
    }
  }
}
