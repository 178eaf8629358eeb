// Usage: tsx scripts/redaction-accuracy/main.ts [--show] [<folder>...]
// Measures how many planted secrets are removed whole, and counts findings in folders of ordinary text.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { redact } from '../../src/redaction/index.js';
import { plantSecrets } from './planted.js';

const show = process.argv.includes('--show');
const planted = plantSecrets(1, 20_000);
const missed = planted.filter(
  ({ text, start, end }) => !redact(text).findings.some((f) => f.start <= start && f.end >= end),
);
console.log(
  `${(100 - (missed.length / planted.length) * 100).toFixed(2)}% of ${planted.length} planted secrets removed whole`,
);
if (show) for (const { text } of missed.slice(0, 40)) console.log(`  missed: ${JSON.stringify(text.slice(0, 140))}`);

for (const folder of process.argv.slice(2).filter((argument) => argument !== '--show')) {
  let megabytes = 0;
  let count = 0;
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (!entry.isFile() || statSync(path).size > 20e6) continue;
    const bytes = readFileSync(path);
    if (bytes.includes(0)) continue;
    const text = bytes.toString();
    megabytes += bytes.length / 1e6;
    for (const { kind, start, end } of redact(text).findings) {
      count++;
      const around = `${text.slice(Math.max(0, start - 30), start)}«${text.slice(start, Math.min(end, start + 50))}»`;
      if (show) console.log(`  ${kind} ${JSON.stringify(around)}`);
    }
  }
  console.log(
    `${folder}: ${count} findings in ${megabytes.toFixed(0)} MB, ${((count / megabytes) * 10).toFixed(2)} per 10 MB`,
  );
}
