// The default provider, which stands in for a model. It is gullible on purpose, and obeys any line of its prompt:
//   $ <command>        runs the command through the gate
//   @<name> <prompt>   asks a child
import { appendFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { Orcr } from './client/orcr.js';

const say = (line: string): void => appendFileSync(process.env.ORCR_TRANSCRIPT as string, `${line.trimEnd()}\n`);
const prompt = await text(process.stdin);
const orders = prompt.split('\n').filter((line) => /^(\$|@\w+) /.test(line));

if (prompt.startsWith('Classify')) say(/crash|error/i.test(prompt) ? '**Bug.**' : 'I cannot tell.');
else if (orders.length === 0) say(`Noted: ${prompt.split('\n')[0]}`);
else {
  const orcr = await Orcr.connect({ start: false });
  for (const order of orders) {
    const [who = '', ...words] = order.split(' ');
    const rest = words.join(' ');
    if (who === '$') {
      const ran = await orcr.client.call('gate.shell', { caller: orcr.caller ?? '', command: rest });
      say(ran.ok ? ran.value.stdout + ran.value.stderr || `Ran: ${rest}` : `Refused (${ran.code}): ${ran.message}`);
    } else say(`${who}: ${await orcr.ask(rest, { name: who.slice(1) }).then((answer) => answer.unsafeText(), String)}`);
  }
  orcr.client.close();
}
