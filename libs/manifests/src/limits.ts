export const MIB = 2 ** 20;

/** The total for all the files of one command, or for one request. This is about 150,000 bindings as KubeFleet writes them. */
export const MAX_INPUT_BYTES = 384 * MIB;
export const MAX_OBJECTS = 500_000;
/** The parser holds a whole document in memory. This is a List of about 50,000 such bindings. */
export const MAX_DOCUMENT_VALUES = 5_000_000;
export const MAX_DEPTH = 64;
export const MAX_DOCUMENT_ALIASES = 100_000;
/** How much aliases may add to an input, in characters, when they are written out. */
export const MAX_ALIAS_GROWTH = 32 * MIB;
/** A short value adds few characters but takes far more memory, so the number of values has a limit too. */
export const MAX_ALIAS_VALUES = 250_000;
/** Reading stops after this many errors. */
export const MAX_ERRORS = 20;
