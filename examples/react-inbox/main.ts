import { fileURLToPath } from 'node:url';
import { listenPage, type PageContext } from 'countersign/node';
import { approvalsHandler } from 'countersign/transport';
import { reviewCss } from 'countersign/ui';
import { build } from 'esbuild';
import { demoGate, runAgent } from '../web/agent.js';

const PAGE = `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Inbox</title><link rel="icon" href="data:,"><link rel="stylesheet" href="/app.css">
<body><script type="module" src="/app.js"></script></body></html>`;

const STYLE = `${reviewCss}
:root { color-scheme: light dark; font-family: system-ui, sans-serif; }
main { max-width: 800px; margin: auto; }
form { display: flex; gap: 8px; margin: 8px 0 28px; }
input { flex: 1; min-width: 0; }
input, button { padding: 6px 12px; font: inherit; }`;

const { outputFiles } = await build({
  entryPoints: [fileURLToPath(new URL('./app.tsx', import.meta.url))],
  bundle: true,
  minify: true,
  format: 'esm',
  jsx: 'automatic',
  write: false,
});

const gate = demoGate();
// In a web app, mount this handler on a route of your own, and take `by` from your session.
const approvals = approvalsHandler<PageContext>(gate, { authenticate: (_request, { user }) => ({ by: user }) });
const page = await listenPage(approvals, {
  assets: {
    '/': { type: 'text/html; charset=utf-8', body: PAGE },
    '/app.css': { type: 'text/css; charset=utf-8', body: STYLE },
    '/app.js': { type: 'text/javascript; charset=utf-8', body: outputFiles.map(({ text }) => text).join('') },
  },
});
console.log(`Open ${page.link('you')}`);

await runAgent(gate);
