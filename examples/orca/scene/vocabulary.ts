import * as z from 'zod';
import { resPath } from '../policy.js';
import { quote } from './text.js';

const tuple = (type: string, length: number): z.ZodType<string> =>
  z
    .array(z.number())
    .length(length)
    .transform((numbers) => `${type}(${numbers.join(', ')})`);
const bool = z.boolean().transform(String);
const int = z.int32().transform(String);
const float = z.number().transform((number) => (Number.isInteger(number) ? number.toFixed(1) : String(number)));
const text = z.string().max(4096).transform(quote);
const [vector2, vector3, color] = [tuple('Vector2', 2), tuple('Vector3', 3), tuple('Color', 4)];

interface NodeType {
  /** The classes that a script on it may extend. */
  readonly bases: readonly string[];
  readonly signals: readonly string[];
  /** Each gives a value in Godot's notation. */
  readonly properties: Readonly<Record<string, z.ZodType<string>>>;
}

const extend = (base: NodeType, name: string, signals: string[], properties: NodeType['properties']): NodeType => ({
  bases: [...base.bases, name],
  signals: [...base.signals, ...signals],
  properties: { ...base.properties, ...properties },
});

export const NODE: NodeType = {
  bases: ['Object', 'Node'],
  signals: ['ready', 'renamed', 'tree_entered', 'tree_exiting', 'tree_exited'],
  properties: { editor_description: text, process_priority: int },
};
const CANVAS_ITEM = extend(NODE, 'CanvasItem', ['draw', 'visibility_changed'], { visible: bool, modulate: color });

/** The nodes that can be made. On any other, only what every `Node` has can be used. */
export const NODE_TYPES: ReadonlyMap<string | undefined, NodeType> = new Map([
  ['Node', NODE],
  ['Node2D', extend(CANVAS_ITEM, 'Node2D', [], { position: vector2, rotation: float, scale: vector2, z_index: int })],
  ['Node3D', extend(NODE, 'Node3D', ['visibility_changed'], { visible: bool, position: vector3, scale: vector3 })],
  [
    'Control',
    extend(CANVAS_ITEM, 'Control', ['resized', 'mouse_entered', 'mouse_exited'], {
      custom_minimum_size: vector2,
      tooltip_text: text,
    }),
  ],
]);

const type = z.enum(['Node', 'Node2D', 'Node3D', 'Control']);
const name = z.string().regex(/^[^.:@/"%\\\p{C}]{1,128}$/u, 'Give up to 128 characters, without . : @ / " % or \\');
const node = z.string().describe('A path from the root, such as "Hud/Score". The root is "."');
const dependency = z.strictObject({ path: resPath, sha256: z.string().describe('From read_file') });
const connection = { node, signal: z.string(), to: node, method: z.string().regex(/^[A-Za-z_]\w{0,127}$/) };
const operation = <Name extends string, Shape extends z.ZodRawShape>(op: Name, shape: Shape) =>
  z.strictObject({ op: z.literal(op), ...shape });

export const sceneChange = z.strictObject({
  path: resPath.refine((path) => path.endsWith('.tscn'), 'Give a .tscn file'),
  base_hash: z.string().nullish().describe('From read_file. Leave it out for create_scene'),
  operation: z.discriminatedUnion('op', [
    operation('create_scene', { name, type }),
    operation('add_node', { parent: node, name, type }),
    operation('set_property', { node, property: z.string(), value: z.unknown().describe('Vectors are arrays') }),
    operation('rename_node', { node, name }),
    operation('remove_node', { node }),
    operation('reparent_node', { node, parent: node }),
    operation('attach_script', { node, file: dependency }),
    operation('detach_script', { node, file: dependency }),
    operation('instantiate_child_scene', { parent: node, name, file: dependency }),
    operation('connect_signal', connection),
    operation('disconnect_signal', connection),
  ]),
});

export type SceneChange = z.output<typeof sceneChange>;
export type Operation = SceneChange['operation'];
