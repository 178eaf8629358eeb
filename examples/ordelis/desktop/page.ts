import type { Result } from 'countersign';
import { type ChannelClient, connectChannel, messagePort } from 'countersign/transport';
import { manifest } from './manifest.js';

type Client = ChannelClient<typeof manifest.commands>;

function element(tag: string, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

async function show(client: Client, last?: Result<unknown, string>): Promise<void> {
  function button(label: string, call: () => Promise<Result<unknown, string>>, question?: string): HTMLElement {
    const made = element('button', label);
    // The question catches a slip of the hand. The host cannot tell whether it was asked.
    made.onclick = async () => (question === undefined || confirm(question)) && show(client, await call());
    return made;
  }
  const listed = await client.call('list_projects');
  const rows = (listed.ok ? listed.value.projects : []).map(({ id, name, path_display, status }) => {
    const remove = button('Remove', () => client.call('remove_project', { id }), `Forget ${name}?`);
    return element('li', `${name}, at ${path_display}: ${status} `, remove);
  });
  document.body.replaceChildren(
    element('h1', 'Projects'),
    element('p', [last, listed].find((result) => result?.ok === false)?.message ?? ''),
    element('ul', ...rows),
    !listed.ok && listed.code === 'registry_corrupt'
      ? button('Reset the list', () => client.call('reset_projects'), 'Start an empty list?')
      : button('Add a project', () => client.call('add_project')),
  );
}

// The shell's preload script hands over one port, which is all that the page ever holds.
addEventListener('message', async ({ source, ports: [port] }) => {
  if (source !== window || !port) return;
  const connection = await connectChannel(manifest, messagePort(port));
  if (connection.ok) await show(connection.client);
  else document.body.replaceChildren(connection.message);
});
