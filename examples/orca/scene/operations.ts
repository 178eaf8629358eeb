import * as z from 'zod';
import {
  attribute,
  kindOf,
  parseScene,
  printScene,
  property,
  quote,
  type Section,
  setAttribute,
  setProperty,
} from './text.js';
import { NODE, NODE_TYPES, type Operation } from './vocabulary.js';

/** The script or child scene that an operation names, at its `res://` address. */
export interface Dependency {
  readonly address: string;
  readonly text: string;
}

const MAX_NODES = 60;
const ORDER = ['gd_scene', 'ext_resource', 'sub_resource', 'node', 'connection', 'editable'];

function need(condition: unknown, problem: string): asserts condition {
  if (!condition) throw new Error(problem);
}

function pathOf(node: Section): string {
  const [parent, name] = [attribute(node, 'parent'), attribute(node, 'name')];
  return parent === undefined ? '.' : parent === '.' ? `${name}` : `${parent}/${name}`;
}

class Scene {
  readonly sections: Section[];
  readonly #header: Section;
  /** Godot 3 numbers its resources, and has no Node3D. */
  readonly godot3: boolean;

  constructor(text: string) {
    this.sections = parseScene(text);
    this.#header = this.sections[0] as Section;
    this.godot3 = attribute(this.#header, 'format') === '2';
    need(!attribute(this.node('.'), 'instance'), 'An inherited scene must be changed in the editor.');
  }

  all(kind: string): Section[] {
    return this.sections.filter((section) => kindOf(section) === kind);
  }

  node(path: string): Section {
    const node = this.all('node').find((candidate) => pathOf(candidate) === path);
    need(node, `The scene has no node ${path}. Give a path from the root, which is ".".`);
    return node;
  }

  /** A node whose path can change, because nothing else in the scene spells it. */
  movable(path: string): Section {
    const hasChildren = this.all('node').some((node) => `${attribute(node, 'parent')}/`.startsWith(`${path}/`));
    need(path !== '.' && !hasChildren, `${path} is the root or has children. Only a leaf can be changed so.`);
    const referring = /NodePath\(|^\[(?:connection|editable) /m.test(printScene(this.sections));
    need(!referring, 'Connections or node paths in this scene could break. Make this change in the editor.');
    return this.node(path);
  }

  checkFree(parent: string, name: string | undefined): void {
    need(!attribute(this.node(parent), 'instance'), `${parent} is a child scene. Change that scene instead.`);
    const taken = this.all('node').some(
      (node) => attribute(node, 'parent') === parent && attribute(node, 'name') === name,
    );
    need(!taken, `${parent} already has a child named ${name}.`);
  }

  add(section: Section): void {
    const rank = (other: Section): number => ORDER.indexOf(kindOf(other) ?? '');
    this.sections.splice(this.sections.findLastIndex((other) => rank(other) <= rank(section)) + 1, 0, section);
  }

  addNode(parent: string, name: string, attributes: string): void {
    this.checkFree(parent, name);
    need(this.all('node').length < MAX_NODES, `Nodes are added only to a scene with fewer than ${MAX_NODES}.`);
    this.add({ heading: `[node name=${quote(name)} ${attributes}]`, lines: [] });
  }

  remove(section: Section): void {
    this.sections.splice(this.sections.indexOf(section), 1);
  }

  /** Gives the `ExtResource(…)` for an address, and declares it if it is new. */
  refer(type: string, address: string): string {
    const known = this.all('ext_resource').find((resource) => attribute(resource, 'path') === address);
    const numbers = this.all('ext_resource').map(
      (resource) => Number.parseInt(attribute(resource, 'id') ?? '', 10) || 0,
    );
    const id = (known && attribute(known, 'id')) ?? String(Math.max(0, ...numbers) + 1);
    const written = this.godot3 ? id : quote(id);
    if (!known) this.add({ heading: `[ext_resource type="${type}" path=${quote(address)} id=${written}]`, lines: [] });
    return `ExtResource(${written})`;
  }

  /** The declaration that an `ExtResource(…)` refers to. */
  resource(reference: string | undefined): Section | undefined {
    const id = /^ExtResource\(\s*"?(\w+)/.exec(reference ?? '')?.[1];
    return id ? this.all('ext_resource').find((resource) => attribute(resource, 'id') === id) : undefined;
  }

  /** Drops a declaration that nothing uses any more, since Godot would still load it. */
  release(resource: Section | undefined): void {
    const references = printScene(this.sections).match(/ExtResource\([^)]*\)/g) ?? [];
    if (resource && !references.some((reference) => this.resource(reference) === resource)) this.remove(resource);
  }

  print(): string {
    const steps = this.all('ext_resource').length + this.all('sub_resource').length + 1;
    setAttribute(this.#header, 'load_steps', String(steps));
    return printScene(this.sections);
  }
}

const typeOf = (node: Section): typeof NODE => NODE_TYPES.get(attribute(node, 'type')) ?? NODE;

/**
 * Gives the text of a scene after one operation.
 * @throws Where the operation does not fit the scene, with the reason for the model.
 */
export function changeScene(text: string, operation: Operation, file: Dependency = { address: '', text: '' }): string {
  if (operation.op === 'create_scene')
    return `[gd_scene format=3]\n\n[node name=${quote(operation.name)} type="${operation.type}"]\n`;
  const scene = new Scene(text);
  switch (operation.op) {
    case 'add_node':
      need(!scene.godot3 || operation.type !== 'Node3D', 'A Godot 3 scene cannot hold a Node3D.');
      scene.addNode(operation.parent, operation.name, `type="${operation.type}" parent=${quote(operation.parent)}`);
      break;
    case 'instantiate_child_scene': {
      const nested = parseScene(file.text).some((section) => attribute(section, 'type') === 'PackedScene');
      need(!nested, `${file.address} holds scenes of its own, which could lead back here. Add it in the editor.`);
      const instance = scene.refer('PackedScene', file.address);
      scene.addNode(operation.parent, operation.name, `parent=${quote(operation.parent)} instance=${instance}`);
      break;
    }
    case 'set_property': {
      const node = scene.node(operation.node);
      const { properties } = typeOf(node);
      const schema = new Map(Object.entries(properties)).get(operation.property);
      need(schema, `On ${operation.node} these can be set: ${Object.keys(properties).join(', ')}.`);
      const value = schema.safeParse(operation.value);
      if (!value.success) throw new Error(`${operation.property} cannot hold that. ${z.prettifyError(value.error)}`);
      setProperty(node, operation.property, value.data);
      break;
    }
    case 'rename_node': {
      const node = operation.node === '.' ? scene.node('.') : scene.movable(operation.node);
      const parent = attribute(node, 'parent');
      if (parent !== undefined) scene.checkFree(parent, operation.name);
      setAttribute(node, 'name', quote(operation.name));
      break;
    }
    case 'remove_node': {
      const node = scene.movable(operation.node);
      need(!property(node, 'script'), `${operation.node} has a script. Detach that first.`);
      scene.remove(node);
      scene.release(scene.resource(attribute(node, 'instance')));
      break;
    }
    case 'reparent_node': {
      const node = scene.movable(operation.node);
      // Godot needs a parent to come before its children.
      scene.remove(node);
      scene.checkFree(operation.parent, attribute(node, 'name'));
      setAttribute(node, 'parent', quote(operation.parent));
      scene.add(node);
      break;
    }
    case 'attach_script': {
      const node = scene.node(operation.node);
      need(
        !property(node, 'script') && !attribute(node, 'instance'),
        `${operation.node} has a script or is a child scene.`,
      );
      const bases = [...typeOf(node).bases, attribute(node, 'type')];
      const base = /^(?:class_name \w+ )?extends (\w+)/m.exec(file.text)?.[1];
      need(base && bases.includes(base), `The script must extend one of: ${[...new Set(bases)].join(', ')}.`);
      setProperty(node, 'script', scene.refer('Script', file.address));
      break;
    }
    case 'detach_script': {
      const node = scene.node(operation.node);
      const script = scene.resource(property(node, 'script'));
      need(script && attribute(script, 'path') === file.address, `${operation.node} does not have ${file.address}.`);
      setProperty(node, 'script', undefined);
      scene.release(script);
      break;
    }
    default: {
      const { signal, node: from, to, method } = operation;
      const fields = Object.entries({ signal, from, to, method });
      const existing = scene
        .all('connection')
        .find((one) => fields.every(([key, value]) => attribute(one, key) === value));
      if (operation.op === 'disconnect_signal') {
        need(existing, 'The scene has no such connection.');
        scene.remove(existing);
        break;
      }
      const { signals } = typeOf(scene.node(from));
      need(signals.includes(signal), `On ${from} these can be connected: ${signals.join(', ')}.`);
      scene.node(to);
      need(!existing, 'The scene has that connection already.');
      scene.add({
        heading: `[connection ${fields.map(([key, value]) => `${key}=${quote(value)}`).join(' ')}]`,
        lines: [],
      });
    }
  }
  return scene.print();
}
