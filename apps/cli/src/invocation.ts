import { basename } from 'node:path';

export const IS_PLUGIN = basename(process.argv[1] ?? '').startsWith('kubectl-unmoor');

/** What to type to run this program again. */
export const PROGRAM = IS_PLUGIN ? 'kubectl unmoor' : 'unmoor';

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line.replaceAll(/(?<=^|[(|] ?)unmoor /g, `${PROGRAM} `)}`).join('\n')}`;
}
