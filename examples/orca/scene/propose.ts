import { type Result, type RunOptions, refuse } from 'countersign';
import type { Outcome, Project } from '../project.js';
import { changeScene, type Dependency } from './operations.js';
import type { SceneChange } from './vocabulary.js';

export const TRUST = 'script_trust';

/** Reads the whole of a file that must still be what the model read. */
async function readBound(project: Project, path: string, sha256?: string | null): Promise<Result<Dependency, string>> {
  const file = await project.chat.read(path);
  if (!file.ok) return file;
  if (file.sha256 !== sha256) return refuse('stale', `That is not the hash of ${path}. Read it again.`);
  if (file.cut) return refuse('too_large', `${path} is too large for a scene operation.`);
  return { ok: true, address: `res://${file.path}`, text: file.text };
}

/** Builds the scene's new text. Nothing is loaded or written. */
async function build(
  project: Project,
  { path, base_hash, operation }: SceneChange,
): Promise<Result<{ content: string; file?: Dependency }, string>> {
  if (operation.op === 'create_scene') return { ok: true, content: changeScene('', operation) };
  const scene = await readBound(project, path, base_hash);
  if (!scene.ok) return scene;
  const file = 'file' in operation ? await readBound(project, operation.file.path, operation.file.sha256) : undefined;
  if (file && !file.ok) return file;
  if (file?.address === scene.address) return refuse('invalid', 'A scene cannot hold itself.');
  const ending = operation.op === 'instantiate_child_scene' ? '.tscn' : '.gd';
  if (file && !file.address.endsWith(ending)) return refuse('invalid', `Give a ${ending} file.`);
  try {
    return { ok: true, content: changeScene(scene.text, operation, file), file };
  } catch (error) {
    return refuse('invalid', (error as Error).message);
  }
}

/** Prepares the candidate and puts it up for Apply or Reject. With `after`, it follows that Trust decision. */
export async function prepareScene(project: Project, change: SceneChange, how: RunOptions): Promise<Outcome> {
  const { path, base_hash, operation } = change;
  const built = await build(project, change);
  if (!built.ok) return built;
  if (operation.op === 'attach_script' && built.file) {
    // Only now may Godot load the script.
    const checked = await project.checkScript(built.file.address.slice('res://'.length), built.file.text, how.signal);
    if (checked !== true) return refuse('validation_failed', `${built.file.address} is not valid (${checked}).`);
  }
  const files = 'file' in operation ? [{ path: operation.file.path, base: operation.file.sha256 }] : undefined;
  const base = operation.op === 'create_scene' ? null : (base_hash ?? null);
  return project.chat.run({ kind: 'edit', changes: [{ path, base, content: built.content }] }, { ...how, files });
}

/** One scene operation. Whatever brings a script in or takes one out needs Trust and Prepare first. */
export async function proposeScene(project: Project, change: SceneChange, how: RunOptions): Promise<Outcome> {
  const { path, base_hash, operation } = change;
  if (!('file' in operation)) return prepareScene(project, change, how);
  // A trial, so that nobody is asked to trust an operation that cannot be done.
  const trial = await build(project, change);
  if (!trial.ok) return trial;
  // Any resource or object of a child scene can carry a script.
  if (operation.op === 'instantiate_child_scene' && !/resource|Object\s*\(/i.test(trial.file?.text ?? ''))
    return prepareScene(project, change, how);
  const trusted = await project.chat.consent(
    {
      stage: TRUST,
      summary: `Trust and Prepare ${trial.file?.address}? Godot may run project code while the change is prepared. This is consent, not a sandbox, and applies nothing.`,
      subject: { path, base_hash: base_hash ?? null, operation },
      files: [
        { path, base: base_hash ?? '' },
        { path: operation.file.path, base: operation.file.sha256 },
      ],
      about: { kind: 'write', path },
    },
    undefined,
    how,
  );
  return trusted.ok ? prepareScene(project, change, { ...how, after: trusted.id }) : trusted;
}
