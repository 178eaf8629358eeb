import { approvalsManifest, defineManifest } from 'countersign/transport';
import * as z from 'zod';
import { MODES, SECRETS } from '../core/vocabulary.js';

const refusals = ['no_keystore', 'invalid', 'not_found', 'io_failed', 'unsafe_home', 'unsupported_platform'] as const;

/** All that the window can ask of the core. No command gives a saved secret back. */
export const manifest = defineManifest({
  version: 1,
  commands: {
    ...approvalsManifest.commands,
    setMode: {
      input: z.strictObject({ thread: z.string(), mode: z.enum(MODES) }),
      output: z.void(),
    },
    saveSecret: {
      input: z.strictObject({ name: z.enum(SECRETS), value: z.string().trim() }),
      output: z.void(),
      refusals,
    },
    hasSecret: { input: z.enum(SECRETS), output: z.boolean(), refusals },
  },
});
