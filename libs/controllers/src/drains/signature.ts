// Who cordoned or uncordoned a member, written on it with the change so that history can be derived from it.
import { GROUP } from '#api/kind';
import { labelOf, timestamp, type Stored } from '#api/object';

const CORDONED_BY = `${GROUP}/cordoned-by`;
const UNCORDONED_BY = `${GROUP}/uncordoned-by`;
/** "GENERATION TIME". It ties the name to one change, so that nobody is blamed for a later one by other means. */
const SIGNED = `${GROUP}/signed`;

/** A merge patch of annotations. A cordon is signed by its drain, and an uncordon by its user. */
export function signature(cordoned: boolean, by: string, generationBefore: number, nowMs: number): object {
  const signed = `${generationBefore + 1} ${timestamp(nowMs)}`;
  return { [CORDONED_BY]: cordoned ? by : null, [UNCORDONED_BY]: cordoned ? null : by, [SIGNED]: signed };
}

/** Undefined unless this generation of the member was made through unmoor. */
export function signerOf({ metadata }: Stored, cordoned: boolean): { by: string; at: string } | undefined {
  const [generation, at = ''] = labelOf(metadata.annotations, SIGNED)?.split(' ') ?? [];
  const by = labelOf(metadata.annotations, cordoned ? CORDONED_BY : UNCORDONED_BY);
  return by && generation === String(metadata.generation) && Date.parse(at) ? { by, at } : undefined;
}
