import type { VNode } from 'preact';
import type { BlockerCode } from '#api/codes';
import type { Blocker, ClusterProgress, Shortfall } from '#api/kinds/drain';
import type { Reason } from '#api/overview';
import { countOf } from '#api/words';
import { Sign } from '../parts/sign.js';
import { Some } from '../parts/some.js';

const OWN: Partial<Record<BlockerCode, string>> = {
  MemberUnreachable: 'its lost connection',
  ClusterNotFound: 'its missing membership',
  PlacementNotFound: 'a stray binding',
  CleanupPending: 'a stray binding',
  WriteRefused: 'a refused cordon',
};

export function culpritOf({ placement, code }: Reason): string {
  return placement ?? OWN[code] ?? 'a member budget';
}

function Why({ who, mark, code, message }: Omit<Reason, 'placement'> & { who: string }): VNode {
  return (
    <li>
      <Sign of={mark} />
      <div>
        <b>{who}</b> <code>{code}</code>
        <p>{message}</p>
      </div>
    </li>
  );
}

export function Reasons({ of, first }: { of: readonly Reason[]; first: number }): VNode {
  return (
    <Some of={of} first={first} class="reasons">
      {(reason) => <Why {...reason} who={culpritOf(reason)} />}
    </Some>
  );
}

export function Blockers({ of, first }: { of: readonly Blocker[]; first: number }): VNode {
  return (
    <Some of={of} first={first} class="reasons">
      {({ cluster, placement, code, message }) => (
        <Why
          who={placement ? `${placement} on ${cluster}` : cluster}
          mark={code === 'Pinned' ? 'pinned' : 'held'}
          code={code}
          message={message}
        />
      )}
    </Some>
  );
}

export function Shortfalls({ of, first }: { of: readonly Shortfall[]; first: number }): VNode {
  return (
    <Some of={of} first={first} class="reasons">
      {({ placement, message }) => (
        <li>
          <Sign of="held" />
          <div>
            <b>{placement}</b> left short
            <p>{message}</p>
          </div>
        </li>
      )}
    </Some>
  );
}

/** A drain can finish and leave these running. */
export function Staying({ pinned, kept }: ClusterProgress): VNode | null {
  return pinned + kept > 0 ? (
    <span class="tag pinned">{countOf(pinned + kept, 'copy stays', 'copies stay')}</span>
  ) : null;
}
