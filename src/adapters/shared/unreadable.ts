import type { DeclaredEffect } from '../../policy/tool.js';

/** Stands for a command that cannot be read, so that it asks whatever a rule allows. */
export const UNREADABLE: DeclaredEffect = { kind: 'shell', command: 'eval "$COMMAND"' };
