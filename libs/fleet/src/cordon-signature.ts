// Who cordoned or uncordoned a member, written on it with the change so that history can be derived from it.
import { GROUP } from '#api/kind';
import { labelOf, timestamp, type StoredMeta } from '#api/object';

const CORDONED_BY = `${GROUP}/cordoned-by`;
const CORDON_REASON = `${GROUP}/cordon-reason`;
const UNCORDONED_BY = `${GROUP}/uncordoned-by`;
/** "GENERATION TIME". It ties the name to one change, so that nobody is blamed for a later one by other means. */
const SIGNED = `${GROUP}/signed`;

/** The drain that cordoned a member. Its reason is kept on the member, since the drain may be deleted. */
export interface CordonOrigin {
  readonly drain: string;
  readonly at: string;
  readonly reason?: string;
}

/** A merge patch of annotations. A cordon is signed by its drain, and an uncordon by its user. */
export function signature(
  cordoned: boolean,
  by: string,
  generationBefore: number,
  nowMs: number,
  reason?: string,
): object {
  return {
    [CORDONED_BY]: cordoned ? by : null,
    [CORDON_REASON]: reason ?? null,
    [UNCORDONED_BY]: cordoned ? null : by,
    [SIGNED]: `${generationBefore + 1} ${timestamp(nowMs)}`,
  };
}

/** Undefined unless this generation of the member was made through unmoor. */
export function signerOf(metadata: StoredMeta, cordoned: boolean): { by: string; at: string } | undefined {
  const [generation, at = ''] = labelOf(metadata.annotations, SIGNED)?.split(' ') ?? [];
  const by = labelOf(metadata.annotations, cordoned ? CORDONED_BY : UNCORDONED_BY);
  return by && generation === String(metadata.generation) && Date.parse(at) ? { by, at } : undefined;
}

export function readCordonOrigin(metadata: StoredMeta): CordonOrigin | undefined {
  const signer = signerOf(metadata, true);
  return signer && { drain: signer.by, at: signer.at, reason: labelOf(metadata.annotations, CORDON_REASON) };
}
