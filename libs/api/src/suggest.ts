import { distance } from 'fastest-levenshtein';

/** Swapping two letters takes two edits, but counts as one typo. */
function typosBetween(a: string, b: string): number {
  const edits = distance(a, b);
  const lettersOf = (word: string): string => word.split('').sort().join('');
  return edits === 2 && lettersOf(a) === lettersOf(b) ? 1 : edits;
}

/** The known word that `typed` is most likely a typo of. */
export function nearest(typed: string, known: Iterable<string>): string | undefined {
  let best: string | undefined;
  let limit = typed.length > 5 ? 3 : 2;
  for (const word of known) {
    if (Math.abs(word.length - typed.length) >= limit) continue;
    const edits = typosBetween(typed.toLowerCase(), word.toLowerCase());
    if (edits < limit) [best, limit] = [word, edits];
  }
  return best;
}

export function didYouMean(typed: string, known: Iterable<string>): string {
  const word = nearest(typed, known);
  return word === undefined ? '' : `; did you mean "${word}"?`;
}
