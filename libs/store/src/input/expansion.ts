import { MAX_ALIAS_GROWTH, MAX_DEPTH, MIB } from './limits.js';
import { Unreadable } from './syntax.js';

/** Weighs values as they would be with every alias written out, before anything else walks them. */
export class Expansion {
  private room = MAX_ALIAS_GROWTH;

  /** Text that was really there makes room for its own values. */
  allow(characters: number): void {
    this.room += 2 * characters;
  }

  weigh(value: unknown, depth = 0): void {
    this.room -= typeof value === 'string' ? value.length + 1 : 1;
    if (this.room < 0 || depth > MAX_DEPTH) {
      const limits = `add more than ${MAX_ALIAS_GROWTH / MIB} MiB or nest more than ${MAX_DEPTH} deep`;
      throw new Unreadable(`its aliases ${limits}; write the values out`);
    }
    if (typeof value !== 'object' || value === null) return;
    if (Array.isArray(value)) for (const item of value) this.weigh(item, depth + 1);
    else {
      for (const [key, item] of Object.entries(value)) {
        this.room -= key.length;
        this.weigh(item, depth + 1);
      }
    }
  }
}
