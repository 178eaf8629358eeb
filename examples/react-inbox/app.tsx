import type { Review } from 'countersign';
import { createInbox, httpApprovals, type InboxResult, pageFetch, renderHtml } from 'countersign/ui';
import { useEffect, useMemo, useState, useSyncExternalStore } from 'react';
import { createRoot } from 'react-dom/client';

const inbox = createInbox(httpApprovals('/approvals', { fetch: pageFetch }));

/** False for a moment after a card appears, changes or moves, so that a click meant for another approves nothing. */
function useSteady(review: Review, above: string): boolean {
  const state = `${review.approvals.length} ${above}`;
  const [steady, setSteady] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setSteady(state), 600);
    return () => clearTimeout(timer);
  }, [state]);
  return steady === state;
}

function Card({ review, above, send }: { review: Review; above: string; send: (answer: InboxResult) => void }) {
  const [reason, setReason] = useState('');
  const steady = useSteady(review, above);
  const html = useMemo(() => ({ __html: renderHtml(review) }), [review]);
  return (
    <section aria-label={review.title}>
      {/* renderHtml escapes all text. */}
      <div dangerouslySetInnerHTML={html} />
      <form onSubmit={(event) => event.preventDefault()}>
        <button type="button" disabled={!steady} onClick={() => send(inbox.approve(review))}>
          Approve
        </button>
        <input placeholder="Reason" aria-label="Reason" value={reason} onChange={(e) => setReason(e.target.value)} />
        <button type="submit" disabled={!steady} onClick={() => send(inbox.reject(review, reason))}>
          Reject
        </button>
      </form>
    </section>
  );
}

function App() {
  const { waiting, history, problem } = useSyncExternalStore(inbox.subscribe, inbox.getSnapshot);
  const [refusal, setRefusal] = useState('');
  const send = async (answer: InboxResult) => {
    const result = await answer;
    setRefusal(result.ok ? '' : result.message);
  };
  const pending = waiting.filter(({ status }) => status === 'pending');
  const notice = problem?.message ?? refusal;
  return (
    <main>
      <h1>{pending.length} waiting</h1>
      <p role="alert">{notice}</p>
      {pending.map((review, index) => (
        <Card key={review.id} review={review} above={`${index} ${notice}`} send={send} />
      ))}
      <h2>History</h2>
      <ul>
        {history.map(({ id, status, title }) => (
          <li key={id}>
            <b>{status}</b> {title}
          </li>
        ))}
      </ul>
    </main>
  );
}

createRoot(document.body.appendChild(document.createElement('div'))).render(<App />);
