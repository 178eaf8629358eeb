import { approvalsManifest, defineManifest } from 'countersign';
import * as z from 'zod';
import { MODES, SECRETS } from '../core/vocabulary.js';

/** All that the window can ask of the core. No command gives a saved secret back. */
export const manifest = defineManifest({
  version: 1,
  commands: {
    ...approvalsManifest.commands,
    setMode: {
      input: z.strictObject({ thread: z.string(), mode: z.enum(MODES) }),
      output: z.null(),
      refusals: ['not_found'],
    },
    saveSecret: {
      input: z.strictObject({ name: z.enum(SECRETS), value: z.string().trim().min(6).max(8192) }),
      output: z.null(),
      refusals: ['not_saved'],
    },
    hasSecret: { input: z.enum(SECRETS), output: z.boolean() },
  },
});
