import type { Uncordoning } from '#api/unmoor-client';
import { ApiError, failedWith } from '#api/errors';
import { cordonPatch } from '#kubefleet/cordon-annotations';
import { MEMBER } from '#kubefleet/kinds';
import { readMember } from '#kubefleet/member';
import { isCordoned } from '#kubefleet/taints';
import type { Store } from '#store/port';

const ATTEMPTS = 10;

/** The patch has a resourceVersion precondition, so it cannot drop a taint that someone else has just added. */
export async function uncordon(store: Store, name: string, user: string, nowMs: number): Promise<Uncordoning> {
  for (let attempt = 1; ; attempt++) {
    const member = await store.get(MEMBER, { name });
    if (!member) throw new ApiError('NotFound', `${MEMBER.kind} "${name}" not found`);
    if (!isCordoned(member.spec)) return { name, outcome: 'unchanged' };

    try {
      await store.patch(MEMBER, { name }, cordonPatch(readMember(member), { cordoned: false, by: user }, nowMs));
      return { name, outcome: 'uncordoned' };
    } catch (error) {
      if (!failedWith(error, 'Conflict') || attempt === ATTEMPTS) throw error;
    }
  }
}
