import { otherOrigin } from '../../../scripts/browser.fixture.js';

/** A web site of the test's own, with the paths that were asked for. */
export async function serveSite(html) {
  const paths = [];
  const origin = await otherOrigin((request, response) => {
    paths.push(request.url);
    if (request.url === '/file') response.setHeader('content-disposition', 'attachment');
    response.setHeader('content-type', 'text/html').end(html);
  });
  return { origin, paths };
}

/** Runs in a page or frame. Gives the state of some web permissions. */
export async function permissionStates() {
  const names = ['notifications', 'clipboard-write', 'clipboard-read', 'camera', 'microphone', 'geolocation', 'midi'];
  const states = await Promise.all(names.map((name) => navigator.permissions.query({ name })));
  return Object.fromEntries(
    names.flatMap((name, at) => (states[at].state === 'denied' ? [] : [[name, states[at].state]])),
  );
}
