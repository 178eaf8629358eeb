import type { Gate } from 'countersign';

/** For development builds only. The release check knows it by the name that it approves under. */
export function automate(gate: Gate): void {
  if (process.env.OPENORC_APPROVE_ALL !== '1') return;
  gate.subscribe((event) => {
    if (event.type === 'proposed' && event.status === 'pending')
      void gate.approve(event.proposal, { digest: event.digest, by: 'openorc-test-automation' });
  });
}
