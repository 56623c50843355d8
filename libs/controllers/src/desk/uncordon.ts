import { ApiError, failedWith } from '#api/errors';
import { signature } from '#fleet/cordon-signature';
import { MEMBER } from '#fleet/kinds';
import { cordonPatch, isCordoned } from '#fleet/taints';
import type { Store } from '#store/port';

const ATTEMPTS = 10;

export interface Uncordoning {
  name: string;
  outcome: 'uncordoned' | 'unchanged';
}

/** The version check keeps the taints that others add meanwhile. */
export async function uncordon(store: Store, name: string, user: string, nowMs: number): Promise<Uncordoning> {
  for (let attempt = 1; ; attempt++) {
    const member = await store.get(MEMBER, { name });
    if (!member) throw new ApiError('NotFound', `${MEMBER.kind} "${name}" not found`);
    if (!isCordoned(member.spec)) return { name, outcome: 'unchanged' };

    const { resourceVersion, generation } = member.metadata;
    const annotations = signature(false, user, generation, nowMs);
    const spec = cordonPatch(member.spec, false);
    try {
      await store.patch(MEMBER, { name }, { metadata: { resourceVersion, annotations }, spec });
      return { name, outcome: 'uncordoned' };
    } catch (error) {
      if (!failedWith(error, 'Conflict') || attempt === ATTEMPTS) throw error;
    }
  }
}
