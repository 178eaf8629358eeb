import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Unlike fetch, this sends whatever headers it is given. */
export async function send(url, { body, ...options } = {}) {
  const [response] = await once(request(url, { agent: false, ...options }).end(body), 'response');
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

export async function closing(starting) {
  const server = await starting;
  onTestFinished(() => server.close());
  return server;
}

export async function serve(listener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
