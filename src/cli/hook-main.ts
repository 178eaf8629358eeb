// `countersign hook` starts on every tool call, so it is bundled apart from the other commands.
import * as z from 'zod';
import * as hook from './commands/hook.js';
import { asProcess, execute } from './execute.js';

// A schema that parses one value does not repay being compiled.
z.config({ jitless: true });

asProcess((argv, io) => execute('hook', hook, argv.slice(1), io));
