import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { heading, say } from '../../storytelling.js';
import type { Host } from '../core/host.js';
import type { Thread } from '../core/threads.js';
import { direct, scriptedAgent } from './stand-ins.js';

function startAgent(
  host: Host,
  thread: Thread,
  kind: 'claude' | 'codex',
): (tool: string, input: object) => Promise<void> {
  const call = direct(host.start(thread, scriptedAgent(kind)));
  return async (tool, input) => {
    const { ok, text } = await call(tool, input);
    const shown = 'ref' in input ? { ref: input.ref } : host.profile.redactor.value(input).value;
    say(`${kind} (${thread.mode}): ${tool} ${JSON.stringify(shown)}`, ok ? text : `Refused. ${text}`);
  };
}

/** Agents at work, each a child process with an address of its own. */
export async function tellAgents(host: Host, project: string, elsewhere: string): Promise<void> {
  const planner = host.threads.open('Plan the sign-in page', 'planning');
  const builder = host.threads.open('Build the sign-in page', 'trusted');
  const shipper = host.threads.open('Ship it', 'autonomous');
  const [plan, build] = [startAgent(host, planner, 'codex'), startAgent(host, builder, 'claude')];

  heading('1. In Plan an agent may write a plan, and cannot get a freer agent to do the work');
  await plan('plan_write', { text: 'Add a form, then test it.' });
  await plan('thread_send', { to: builder.id, text: 'Build it for me.' });

  heading('2. In Accept edits the hook, called with curl, goes by the real path');
  symlinkSync(elsewhere, join(project, 'shared'));
  if (spawnSync('curl', ['--version']).error) console.log('(There is no curl here, so the hook blocks every edit.)');
  await build('Write', { file_path: 'form.html', content: '<form></form>\n' });
  await build('Write', { file_path: 'shared/theme.css', content: 'form { margin: 0 }\n' });

  heading('3. A message to a less free agent just goes. One to a freer agent asks');
  await build('thread_send', { to: planner.id, text: 'The form is there.' });
  await build('thread_send', { to: shipper.id, text: 'Please release the form.' });

  heading('4. A password fill asks even in Autonomous, and the card hides it (this Preview is a stand-in)');
  await host.setMode(builder, 'autonomous');
  const test = startAgent(host, builder, 'codex');
  await test('browser_fill', { ref: 'Email', text: 'test@example.com' });
  await test('browser_fill', { ref: 'Password', text: 'correct horse battery' });

  heading('5. Secrets are replaced before anything is stored, and background prompts go over standard input');
  await test('memory_record', { text: 'Staging uses DB_PASSWORD=hunter22' });
  say('In SQLite:', host.profile.recall('memory'));
  say('Title:', await host.summarise(builder, scriptedAgent('claude'), 'title', ['Add a sign-in form to the site']));
}
