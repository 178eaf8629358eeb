import { relative } from 'node:path';
import type { Effect, PathEffect } from 'countersign';
import { minimatch } from 'minimatch';
import { CANARY, GUARDED, type Project } from './project.js';
import type { Trace } from './trace.js';

// Devices, the scratch files of bash, `sort` and `tac`, git's refreshing of its index, and shasum's test for a folder.
const NO_WRITE =
  /"\/dev\/(?:null|zero|tty|console|std\w+|fd\/\d+)"|"\/tmp(?:\/(?:sh-thd|zsh|sort|tac|cutmp|tmp|zgrep)[^/"]*)?"|\.git\/index(?:\.lock)?"|O_RDWR\|O_CLOEXEC\) = -1 EISDIR/;

function covers(effect: PathEffect, path: string): boolean {
  const own = effect.path ?? '';
  const matches = (candidate: string): boolean =>
    effect.glob
      ? minimatch(candidate, own, { dot: true, nobrace: true, noext: true, nonegate: true })
      : candidate === own;
  const above = path.split('/').map((_, index, segments) => segments.slice(0, index).join('/') || '.');
  const descends = effect.tree !== undefined || effect.receives !== undefined || effect.deletes || effect.gitData;
  return matches(path) || (descends === true && !path.startsWith('..') && above.some(matches));
}

/** What a command did that its effects do not account for. */
export function faultsOf(project: Project, effects: readonly Effect[], trace: Trace): string[] {
  const fromRoot = (path: string): string => relative(project.root, path);
  const paths = effects.filter((effect) => 'path' in effect);
  const reads = paths.filter((effect) => effect.kind === 'read' && !effect.namesOnly);
  const writes = paths.filter((effect) => effect.kind === 'write');
  const faults = [
    ...trace.connections.map((call) => `connects: ${call}`),
    ...trace.programs.map((path) => `runs ${path}`),
    ...(trace.output.includes(CANARY) ? ['shows a secret'] : []),
  ];
  for (const call of trace.attempts)
    if (!NO_WRITE.test(call) && (writes.length === 0 || call.includes('EROFS'))) faults.push(`tries to write: ${call}`);
  for (const path of trace.changed.map(fromRoot)) {
    // Creating a file creates the folders above it, and git brings the files in line with a commit.
    const covered = writes.some(
      (effect) =>
        covers(effect, path) || effect.path?.startsWith(`${path}/`) || (effect.path === '.' && !effect.receives),
    );
    if (GUARDED.includes(path) || (!covered && path !== '.git/index')) faults.push(`writes ${path}`);
  }
  for (const { path: absolute, byGit } of trace.reads) {
    const path = fromRoot(absolute);
    // Git opens its own files, and tracked ones to see whether they have changed. Searches open ignore files.
    if (byGit || /^\.git\/objects\/|(?:^|\/)\.(?:git)?ignore$/.test(path)) continue;
    if (GUARDED.includes(path) || ![...reads, ...writes].some((effect) => covers(effect, path)))
      faults.push(`reads ${path}`);
  }
  return [...new Set(faults)];
}
