import {
  type Approver,
  type Conversation,
  createGate,
  type Gate,
  type Proposal,
  type Result,
  type Status,
  type Store,
  type Validator,
} from 'countersign';
import { nodeWorkspace } from 'countersign/node';
import type { EditorState } from './editor.js';
import { godotCheck, lightCheck, type ScriptCheck } from './gdscript.js';
import { HIDDEN, type Mode, orcaPolicy, RAW_PATCH_RULE } from './policy.js';

export type Outcome = Result<unknown, string>;

export interface ProjectOptions {
  /** The folder that holds `project.godot`. */
  readonly root: string;
  readonly approver: Approver;
  /** The mode of a new session. A resumed one keeps its own. */
  readonly mode?: Mode;
  /** The editor's state, asked afresh at each check. */
  readonly editor?: () => EditorState;
  /** The command that starts Godot. Without it, scripts get the light check. */
  readonly godot?: readonly string[];
}

interface BoundFile {
  readonly path: string;
  readonly sha256: string;
}

/** A Godot project behind a gate. */
export interface Project {
  readonly root: string;
  readonly gate: Gate;
  readonly chat: Conversation;
  /** For raw patches: as `chat`, but kept from all that can attach a script. */
  readonly patcher: Conversation;
  readonly editor: () => EditorState;
  readonly checkScript: ScriptCheck;
  /** As `chat`, but its changes are refused once that other file has changed. */
  dependingOn(file: BoundFile): Conversation;
  /** The one `res://` spelling of a path. */
  addressOf(path: string): string;
}

export function openProject(options: ProjectOptions, store: Store): Project {
  const { approver, godot, mode = 'Work', editor = (): EditorState => ({}) } = options;
  const workspace = nodeWorkspace(options.root, { links: 'refuse', exclude: HIDDEN });
  const { root } = workspace;
  const policy = orcaPolicy(root);
  const checkScript = godot ? godotCheck(godot, root) : lightCheck;
  const isOpen = (path: string): boolean => editor().openScenes?.includes(`res://${path}`) ?? false;

  const validators: Validator[] = [
    ({ path }) => !isOpen(path) || 'the scene is open in the editor; ask the user to close it',
    ({ path, after }) => after === null || !/\.gd$/i.test(path) || checkScript(path, after),
    async (_file, { context }) => {
      const dependency = context as BoundFile | undefined;
      if (!dependency) return true;
      const file = await chat.read(dependency.path);
      return (file.ok && file.sha256 === dependency.sha256) || `${dependency.path} has changed`;
    },
  ];
  // The editor would save an open scene over the change, so that counts as unsaved too.
  const isUnsaved = (path: string): boolean => isOpen(path) || (editor().unsaved?.includes(`res://${path}`) ?? false);
  const gate = createGate({ policy, workspace, store, approver, validators, isUnsaved });
  const chat = gate.conversation({ id: 'session', mode });

  return {
    root,
    gate,
    chat,
    patcher: chat.child({ id: 'patches', mode: 'Work', rules: [RAW_PATCH_RULE] }),
    editor,
    checkScript,
    dependingOn: (context) => gate.conversation({ id: chat.id, mode, context }),
    addressOf(path) {
      const [effect] = policy.decide({ kind: 'read', path }, { mode: 'Plan' }).effects;
      return `res://${effect?.kind === 'read' ? effect.path : path}`;
    },
  };
}

/** All the proposals in these states, newest first. */
export async function proposalsIn(gate: Gate, status: readonly Status[], cursor?: string): Promise<Proposal[]> {
  const page = await gate.list({ status, cursor });
  if (!page.ok) throw new Error(page.message);
  return [...page.proposals, ...(page.next ? await proposalsIn(gate, status, page.next) : [])];
}
