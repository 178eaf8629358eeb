/** A `[heading]` of a `.tscn` file and the lines under it, kept as they were written. */
export interface Section {
  heading: string;
  lines: string[];
}

const STRING = String.raw`"[^"\\]*(?:\\[\s\S][^"\\]*)*"`;
// A string may run over several lines, and those may look like headings.
const LINE = new RegExp(String.raw`[^"\n;]*(?:${STRING}[^"\n;]*)*(?:;[^\n]*)?\n`, 'gy');
const HEADING = /^\[(gd_scene|ext_resource|sub_resource|node|connection|editable)\b/;
const ATTRIBUTE = new RegExp(String.raw` (\w+)=(${STRING}|\w+\([^)]*\)|[^\s\]]+)`, 'g');

export const quote = (text: string): string => `"${text.replace(/["\\]/g, '\\$&')}"`;
export const kindOf = ({ heading }: Section): string | undefined => HEADING.exec(heading)?.[1];

export function attribute({ heading }: Section, name: string): string | undefined {
  const value = [...heading.matchAll(ATTRIBUTE)].find((match) => match[1] === name)?.[2];
  return value?.startsWith('"') ? value.slice(1, -1).replace(/\\(.)/g, '$1') : value;
}

export function setAttribute(section: Section, name: string, value: string): void {
  section.heading = section.heading.replace(ATTRIBUTE, (whole, key) => (key === name ? ` ${key}=${value}` : whole));
}

export function property({ lines }: Section, name: string): string | undefined {
  return lines.find((line) => line.startsWith(`${name} = `))?.slice(`${name} = `.length);
}

/** Sets a property to a value in Godot's notation, or takes it away. */
export function setProperty({ lines }: Section, name: string, value: string | undefined): void {
  const found = lines.findIndex((line) => line.startsWith(`${name} = `));
  const index = found >= 0 ? found : lines.findLastIndex((line) => line !== '') + 1;
  lines.splice(index, found >= 0 ? 1 : 0, ...(value === undefined ? [] : [`${name} = ${value}`]));
}

/** @throws Where the text is not a whole scene. */
export function parseScene(source: string): Section[] {
  const text = `${source.replaceAll('\r\n', '\n').trimEnd()}\n`;
  const lines = text.match(LINE) ?? [];
  if (!text.startsWith('[gd_scene') || lines.join('') !== text) throw new Error('This is not a whole text scene.');
  const sections: Section[] = [];
  for (const line of lines.map((whole) => whole.slice(0, -1))) {
    if (HEADING.test(line)) sections.push({ heading: line, lines: [] });
    else sections.at(-1)?.lines.push(line);
  }
  return sections;
}

/** Gives LF endings. The gate puts the file's own back. */
export function printScene(sections: readonly Section[]): string {
  const blocks = sections.map((section, index) => {
    const next = sections[index + 1];
    const listed = next && kindOf(next) === kindOf(section) && !/node|sub_resource/.test(kindOf(section) ?? '');
    return [section.heading, ...section.lines].join('\n').trimEnd() + (listed || !next ? '\n' : '\n\n');
  });
  return blocks.join('');
}
