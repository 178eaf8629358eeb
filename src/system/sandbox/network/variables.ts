/**
 * A script that Node loads before a confined program, so that its `fetch` uses the proxy. Newer versions of Node do
 * that themselves when NODE_USE_ENV_PROXY is set. It loads nothing until `fetch` is first called.
 */
export const FETCH_THROUGH_PROXY = `'use strict';
const { fetch } = globalThis;
const address = process.env.HTTPS_PROXY;
const isLocal = (host) => /^(localhost|127(\\.\\d+){3}|0\\.0\\.0\\.0|\\[::1?\\])$/.test(host);

function install() {
  // Reading Response loads Node's HTTP client, which then sets up its default dispatcher.
  void Response;
  const key = Symbol.for('undici.globalDispatcher.1');
  const direct = globalThis[key];
  // A program that has set a dispatcher of its own, such as a mock, keeps it.
  if (!/^_?Agent$/.test(direct?.constructor.name)) return;
  const proxy = new URL(address);
  const login = proxy.username && { 'proxy-authorization': 'Basic ' + btoa(proxy.username + ':' + proxy.password) };
  const tunnelled = new direct.constructor({
    connect({ hostname, port }, done) {
      const path = (hostname.includes(':') ? '[' + hostname + ']' : hostname) + ':' + (port || 443);
      const options = { host: proxy.hostname, port: proxy.port, method: 'CONNECT', path, headers: { ...login }, agent: false };
      require('node:http').request(options).on('error', done).on('connect', (response, socket) => {
        if (response.statusCode !== 200) {
          socket.destroy();
          return done(new Error(response.statusMessage + ': ' + path));
        }
        const servername = require('node:net').isIP(hostname) ? undefined : hostname;
        const secure = require('node:tls').connect({ socket, host: hostname, servername, ALPNProtocols: ['http/1.1'] });
        secure.once('error', done).once('secureConnect', () => done(null, secure.off('error', done)));
      }).end();
    },
  });
  const dispatch = direct.dispatch.bind(direct);
  direct.dispatch = (options, handler) => {
    const { protocol, hostname, host, origin } = new URL(options.origin);
    if (isLocal(hostname)) return dispatch(options, handler);
    if (protocol === 'https:') return tunnelled.dispatch(options, handler);
    const headers = { ...options.headers, ...login, host };
    return dispatch({ ...options, origin: proxy.origin, path: origin + options.path, headers }, handler);
  };
}

if (fetch && address && !process.allowedNodeEnvironmentFlags.has('--use-env-proxy')) {
  let installed = false;
  globalThis.fetch = function (...args) {
    if (!installed) install();
    installed = true;
    return fetch.apply(this, args);
  };
}
`;

/**
 * The variables that send a program's connections to the proxy. Servers that the command starts are reached directly.
 * @param script - Where the command sees {@link FETCH_THROUGH_PROXY}.
 */
export function proxyVariables(proxy: string, script: string, nodeOptions = ''): Record<string, string> {
  const direct = 'localhost,127.0.0.1,::1,0.0.0.0';
  const both = { http_proxy: proxy, https_proxy: proxy, all_proxy: proxy, no_proxy: direct };
  return {
    ...both,
    ...Object.fromEntries(Object.entries(both).map(([name, value]) => [name.toUpperCase(), value])),
    npm_config_proxy: proxy,
    npm_config_https_proxy: proxy,
    npm_config_noproxy: direct,
    // npm's check for its own updates would ask for the registry in any script.
    npm_config_update_notifier: 'false',
    YARN_HTTP_PROXY: proxy,
    YARN_HTTPS_PROXY: proxy,
    NODE_USE_ENV_PROXY: '1',
    NODE_OPTIONS: `--require ${JSON.stringify(script)} ${nodeOptions}`.trim(),
  };
}
