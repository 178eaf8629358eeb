import { type ContextBlock, createPrivateContext, type Skill } from 'countersign';
import type { Project } from './project.js';

/** `AGENTS.md` and the skills, for one turn. */
export interface Guidance {
  /** The instructions and the catalogue, without any skill's body. */
  readonly text: string;
  /** What was left out, for the user. */
  readonly warnings: readonly string[];
  skill(name: string): ContextBlock;
  strip<History>(history: History): History;
}

const SKILL_FOLDER = /^skills\/[a-z0-9][a-z0-9_-]{0,63}$/;
const UNASKED = { approver: null };

function parseSkill(text: string): Skill | undefined {
  const [whole = '', head = ''] = /^---\s*\n([\s\S]{0,8192}?)\n---[ \t\r]*(?:\n|$)/.exec(text) ?? [];
  const field = (key: string): string | undefined =>
    new RegExp(`^${key}:(.*(?:\\r?\\n[ \\t].*)*)`, 'm')
      .exec(head)?.[1]
      ?.replace(/^\s*[>|][+-]?\s|\s+/g, ' ')
      .trim()
      .replace(/^(["'])(.*)\1$/, '$2');
  const [name, description] = [field('name'), field('description')];
  return name && description ? { name, description, body: text.slice(whole.length) } : undefined;
}

/** Reads through the gate, so links are refused. A file that breaks a bound is left out whole, and the turn goes on. */
export async function loadGuidance({ chat }: Project): Promise<Guidance> {
  const context = createPrivateContext();
  const parts: string[] = [];
  const warnings: string[] = [];

  const file = await chat.read('AGENTS.md', UNASKED);
  const instructions = file.ok ? context.guidance('res://AGENTS.md', file.text) : file;
  if (instructions.ok) parts.push(instructions.text);
  else if (instructions.code !== 'not_found') warnings.push(instructions.message);

  const skills: Skill[] = [];
  const listing = await chat.list('skills', UNASKED);
  const folders = listing.ok ? listing.entries.filter(({ type }) => type !== 'file') : [];
  for (const { path } of folders.slice(0, 64)) {
    const source = SKILL_FOLDER.test(path) ? await chat.read(`${path}/SKILL.md`, UNASKED) : undefined;
    const skill = source?.ok ? parseSkill(source.text) : undefined;
    if (skill) skills.push(skill);
    else
      warnings.push(
        `res://${path} is no skill. That needs a lower-case folder and a SKILL.md with a name and a description.`,
      );
  }
  if (skills.length > 0) {
    const { text, skipped } = context.catalogue(skills);
    parts.push(text);
    if (skipped.length > 0) warnings.push(`These skills are past the catalogue's bounds: ${skipped.join(', ')}.`);
  }
  return { text: parts.join('\n'), warnings, skill: (name) => context.skill(skills, name), strip: context.strip };
}
