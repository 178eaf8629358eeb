import { quoteUntrusted, untrusted } from 'countersign';

/** What the Godot editor knows at one moment. Files are named as it names them: `res://player.gd`. */
export interface EditorState {
  readonly unsaved?: readonly string[];
  readonly openScenes?: readonly string[];
  readonly currentScene?: string;
  readonly selectedNodes?: readonly string[];
  readonly selection?: string;
}

/** The editor's state as text for one request: at most 20 nodes, and 12,000 characters of the selection. */
export function editorContext({ currentScene, unsaved, selectedNodes, selection }: EditorState): string {
  const state = JSON.stringify({ currentScene, unsaved, selectedNodes: selectedNodes?.slice(0, 20) });
  const parts = [quoteUntrusted(untrusted(state, 'editor'), { maxLength: 8000 })];
  if (selection) parts.push(quoteUntrusted(untrusted(selection, 'editor selection'), { maxLength: 12_000 }));
  return parts.join('\n');
}
