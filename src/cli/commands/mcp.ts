import { homedir } from 'node:os';
import { basename, dirname, resolve, sep } from 'node:path';
import { Catalogue } from '../../adapters/mcp/catalogue.js';
import { isFilesystemServer, prepareFilesystemCall, servedFolder } from '../../adapters/mcp/filesystem.node.js';
import { proxy } from '../../adapters/mcp/proxy.node.js';
import { filesystemTools, type ListedTool, trustedTools } from '../../adapters/mcp/tools.js';
import { createGate } from '../../gate/gate.js';
import type { Approver } from '../../gate/options.js';
import { openSqlite } from '../../gate/store/open.node.js';
import { coveringPathPattern } from '../../policy/file/literal.js';
import { definePolicy, engineOf, type Policy } from '../../policy/policy.js';
import type { Tool } from '../../policy/tool.js';
import { nodeWorkspace } from '../../proposals/workspace/index.node.js';
import { createRedactor } from '../../redaction/redactor.js';
import { print, readArguments, type StreamIo, UsageError } from '../command.js';
import {
  enforcedPolicy,
  POLICY_NAMES,
  POLICY_OPTIONS,
  type PolicyValues,
  projectAround,
  rootOf,
} from '../policy-options.js';

export const help = `Usage: countersign mcp [options] -- <server command>...

Starts a stdio MCP server and stands in front of it: each tool call is judged, and all that the server says is redacted.
A call that needs approval is put to the client's user in a form. With no answer there, it is left in --store.

  --policy <file>      A trusted policy file; repeat it for layers
  --untrusted <file>   A policy file that can only tighten. Without --policy, the project's countersign.json is one
  --root <folder>      The project. Defaults to the folder of a countersign.json, or the first that the server is given
  --mode <name>        Defaults to work
  --filesystem         The server is the official filesystem server, where its command does not show that
  --trust-annotations  Run unasked what the server calls read-only and closed to the outside world
  --store <file>       Keep proposals and the audit trail in this SQLite file, for countersign approvals and audit
  --wait               Hold a call until it is answered in --store, rather than have the model make it again

Exit codes: the server's own, or 2 for an error.`;

const flag = { type: 'boolean' } as const;
const OPTIONS = {
  ...POLICY_OPTIONS,
  mode: { type: 'string', default: 'work' },
  filesystem: flag,
  'trust-annotations': flag,
  store: { type: 'string' },
  wait: flag,
} as const;

const nobody: Approver = async () => {
  throw new Error(
    'this client cannot show an approval form; allow the call in the policy, or start countersign mcp with --store',
  );
};

/**
 * Finds the project. A client starts its servers in any folder it likes, so the working directory is the last resort.
 */
function projectOf(values: PolicyValues, served: string | undefined, io: StreamIo): string {
  if (values.root !== undefined) return rootOf(values, io);
  const folders = values.policy
    ?.filter((file) => POLICY_NAMES.includes(basename(file)))
    .map((file) => dirname(resolve(io.cwd(), file))) ?? [served && projectAround(served)];
  const marked = folders.findLast(
    (folder) => folder && folder !== homedir() && (!served || (served + sep).startsWith(folder + sep)),
  );
  return marked ?? served ?? rootOf({}, io);
}

export async function run(args: readonly string[], io: StreamIo): Promise<number> {
  const split = args.indexOf('--');
  const argv = split < 0 ? [] : args.slice(split + 1);
  if (argv.length === 0) throw new UsageError("Give the server's command after --.");
  const { values } = readArguments(args.slice(0, split), OPTIONS, 0);
  if (values.wait && !values.store) throw new UsageError('--wait goes with --store.');

  const isFilesystem = values.filesystem || isFilesystemServer(argv);
  const root = projectOf(values, isFilesystem ? servedFolder(argv, io.cwd()) : undefined, io);
  const layers = [enforcedPolicy(values, root, io)];
  const storeFile = values.store && resolve(io.cwd(), values.store);
  // Protect the store, since anyone who can write to it can approve.
  const add = storeFile
    ? ['', '-wal', '-shm', '-journal'].map((end) => coveringPathPattern(storeFile.replaceAll(sep, '/') + end))
    : [];
  const known = isFilesystem ? filesystemTools() : [];
  const policyWith = (trusted: readonly Tool[]): Policy => {
    const others = trusted.filter(({ name }) => !known.some((tool) => tool.name === name));
    return definePolicy({ layers, tools: [...known, ...others], secretPaths: { add } });
  };
  let policy = policyWith([]);
  const catalogue = new Catalogue((listed) => {
    if (values['trust-annotations']) policy = policyWith(trustedTools(listed as readonly ListedTool[]));
  });
  engineOf(policy).mode(values.mode);

  print(io.stderr, `countersign: ${values.mode} mode, in ${root}`, ...policy.ignored);
  if (!isFilesystem && engineOf(policy).named.some(({ rule }) => !('tool' in rule)))
    print(io.stderr, "countersign: what this server's tools do is not known, so only tool rules hold for them.");

  const store = storeFile ? openSqlite(storeFile) : undefined;
  try {
    // The server inherits this environment, and so may repeat any token in it.
    const redaction = createRedactor({ env: io.env });
    const approver = store ? undefined : nobody;
    const gate = createGate({
      policy: () => policy,
      workspace: nodeWorkspace(root),
      store,
      approver,
      redaction,
      wait: values.wait,
    });
    const chat = gate.conversation({ mode: values.mode });
    const prepare = isFilesystem ? prepareFilesystemCall : undefined;
    const code = await proxy(
      argv,
      { chat, catalogue, prepare, formOnly: !store, elicitAs: "the MCP client's user" },
      redaction,
      io,
    );
    // The server has exited, so nothing could run the calls that are still waiting.
    await chat.cancel();
    return code;
  } finally {
    store?.close();
  }
}
