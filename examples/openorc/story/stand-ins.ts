// What the story and the tests use in place of an agent's CLI, a keychain, Chromium and Electron's packager.
import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { sha256 } from 'countersign';
import type { Keystore } from 'countersign/node';
import type { Agent } from '../core/agents.js';
import type { Gesture, Preview } from '../core/browser.js';
import type { Run } from '../core/host.js';
import type { Release } from '../release/check.js';
import type { Reply } from './agent.js';

export function scriptedAgent(kind: Agent['kind']): Agent {
  const tsx = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href;
  return { kind, argv: [process.execPath, '--import', tsx, fileURLToPath(new URL('./agent.ts', import.meta.url))] };
}

/** Gives a function that has a scripted agent make one call. */
export function direct(run: Run): (tool: string, input?: object) => Promise<Reply> {
  const replies = createInterface(run.process.stdout)[Symbol.asyncIterator]();
  return async (tool, input = {}) => {
    // Not through `say`: this is the agent's script, and no message of the user's.
    run.process.stdin.write(`${JSON.stringify({ tool, input })}\n`);
    const { value } = await replies.next();
    return value ? JSON.parse(value) : { ok: false, text: 'The agent has ended.' };
  };
}

/** Real encryption, under a key that lasts only as long as this process. */
export function throwawayKeystore(): Keystore {
  const key = randomBytes(32);
  return {
    isSecure: () => true,
    seal(text) {
      const nonce = randomBytes(12);
      const cipher = createCipheriv('aes-256-gcm', key, nonce);
      return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]);
    },
    open(sealed) {
      const cipher = createDecipheriv('aes-256-gcm', key, sealed.subarray(0, 12)).setAuthTag(sealed.subarray(-16));
      return Buffer.concat([cipher.update(sealed.subarray(12, -16)), cipher.final()]).toString();
    },
  };
}

/** A sign-in form with no browser behind it. A ref is a control's name. */
export function signInForm(): Preview & { site: string; readonly gestures: Gesture[] } {
  return {
    site: 'http://localhost:3000',
    gestures: [],
    async open() {},
    snapshot: async () => ({ controls: ['Email', 'Password', 'Sign in'].map((ref) => ({ ref, control: ref })) }),
    async describe(ref) {
      return { site: this.site, control: ref, password: ref === 'Password' };
    },
    async perform(gesture) {
      this.gestures.push(gesture);
    },
  };
}

/** An asar archive, and in Electron's place a file that holds only its fuse block. */
export function packageApp(parent: string, contents: Record<string, string>, fuses = '01001100'): Release {
  const folder = mkdtempSync(join(parent, 'release-'));
  const [binary, archive] = [join(folder, 'electron'), join(folder, 'app.asar')];
  writeFileSync(binary, `dL7pKGdnNz796PbbjQWNKmHXBZaB9tsX\x01\x08${fuses}`);
  const files: Record<string, object> = {};
  let data = Buffer.alloc(0);
  for (const [name, text] of Object.entries(contents)) {
    const integrity = { algorithm: 'SHA256', hash: sha256(text), blockSize: 4 << 20, blocks: [sha256(text)] };
    files[name] = { size: Buffer.byteLength(text), offset: String(data.length), integrity };
    data = Buffer.concat([data, Buffer.from(text)]);
  }
  const header = Buffer.from(JSON.stringify({ files }));
  const padded = Math.ceil(header.length / 4) * 4;
  const sizes = new Uint8Array(Uint32Array.of(4, padded + 8, padded + 4, header.length).buffer);
  writeFileSync(archive, Buffer.concat([sizes, header, Buffer.alloc(padded - header.length), data]));
  return { binary, archive, archiveHash: sha256(header) };
}
