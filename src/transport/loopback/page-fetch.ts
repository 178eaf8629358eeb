/** Where the browser keeps a page's session token. Storage is per origin, port included; cookies are not. */
export const SESSION_KEY = 'countersign-session';

/** `fetch` for a page that `listenPage` serves. It adds the page's credential, to its own origin only. */
export function pageFetch(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  const request = new Request(input, init);
  const token = localStorage.getItem(SESSION_KEY);
  if (token && new URL(request.url).origin === location.origin) request.headers.set('authorization', `Bearer ${token}`);
  return fetch(request);
}
