import { ApiError, failedWith } from '#api/errors';
import { GROUP } from '#api/kind';
import { labelOf, type Stored } from '#api/object';
import { MEMBER } from '#fleet/kinds';
import { isCordon, isCordoned } from '#fleet/taints';
import type { Store } from '#store/port';
import { CORDONED_BY } from '../drains/cordons.js';

const UNCORDONED_BY = `${GROUP}/uncordoned-by`;
/** Ties that name to one change, so that nobody is blamed for a later uncordon by other means. */
const UNCORDONED_GENERATION = `${GROUP}/uncordoned-generation`;
const ATTEMPTS = 10;

export interface Uncordoning {
  name: string;
  outcome: 'uncordoned' | 'unchanged';
}

/** The version check keeps the taints that others add meanwhile. */
export async function uncordon(store: Store, name: string, user: string): Promise<Uncordoning> {
  for (let attempt = 1; ; attempt++) {
    const member = await store.get(MEMBER, { name });
    if (!member) throw new ApiError('NotFound', `${MEMBER.kind} "${name}" not found`);
    if (!isCordoned(member.spec)) return { name, outcome: 'unchanged' };

    const { resourceVersion, generation } = member.metadata;
    const annotations = { [CORDONED_BY]: null, [UNCORDONED_BY]: user, [UNCORDONED_GENERATION]: String(generation + 1) };
    const others = member.spec.taints?.filter((taint) => !isCordon(taint)) ?? [];
    const spec = { taints: others.length > 0 ? others : null };
    try {
      await store.patch(MEMBER, { name }, { metadata: { resourceVersion, annotations }, spec });
      return { name, outcome: 'uncordoned' };
    } catch (error) {
      if (!failedWith(error, 'Conflict') || attempt === ATTEMPTS) throw error;
    }
  }
}

/** Who made this generation of the member by uncordoning it, if that went through unmoor. */
export function uncordonerOf({ metadata: { annotations, generation } }: Stored): string | undefined {
  return labelOf(annotations, UNCORDONED_GENERATION) === String(generation)
    ? labelOf(annotations, UNCORDONED_BY)
    : undefined;
}
