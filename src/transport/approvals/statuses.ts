import type { Status } from '../../proposals/proposal.js';

const PLACES: Readonly<Record<Status, 'waiting' | 'history'>> = {
  pending: 'waiting',
  unknown: 'waiting',
  approved: 'history',
  running: 'history',
  applied: 'history',
  failed: 'history',
  rejected: 'history',
  expired: 'history',
  cancelled: 'history',
  superseded: 'history',
  refused: 'history',
  reverting: 'history',
  reverted: 'history',
};

/** Whether a proposal waits for a person: to answer it, or to say how it ended. */
export const isWaiting = ({ status }: { readonly status: Status }): boolean => PLACES[status] === 'waiting';

export function statusesOf(place: 'waiting' | 'history'): Status[] {
  return (Object.keys(PLACES) as Status[]).filter((status) => PLACES[status] === place);
}
