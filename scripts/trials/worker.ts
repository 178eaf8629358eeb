// Resumes a paused run in a process of its own, from the job that the trial left in its folder.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadSubjects, type Side } from './run.js';
import { openWorld } from './world.js';

const folder = process.argv[2] as string;
const { file, name, side, saved, replies } = JSON.parse(readFileSync(join(folder, 'job.json'), 'utf8'));
const subject = (await loadSubjects(file)).find((candidate) => candidate.name === name);
const world = openWorld(folder);
console.log(JSON.stringify(await subject?.[side as Side]?.resume(world, saved, replies)));
world.close();
