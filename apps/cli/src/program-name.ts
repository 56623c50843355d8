import { basename } from 'node:path';

export const IS_PLUGIN = basename(process.argv[1] ?? '').startsWith('kubectl-unmoor');

/** The name by which the user ran this program, for commands that messages suggest. */
export const PROGRAM = IS_PLUGIN ? 'kubectl unmoor' : 'unmoor';
