import { existsSync, readFileSync } from 'node:fs';
import { sha256 } from 'countersign';
import { tree } from '../support.fixture.js';

export const yes = async ({ review }) => ({ decision: 'approve', by: 'scripted', digest: review.digest });

/** A real executable that notes each start in a log beside it, and then does `body`. */
export function setup(body = 'echo provider') {
  const script = `#!/bin/sh\necho "$*" >> "$0.log"\n${body}\n`;
  const at = tree({ provider: script, 'project/tool': script, 'scratch/': '', 'state/': '' });
  const now = Math.floor(Date.now() / 1000);
  const spec = {
    probe_id: 'probe-1',
    executable_path: at('provider'),
    executable_sha256: sha256(script),
    scratch_parent: at('scratch'),
    state_root: at('state'),
    protected_roots: [at('project')],
    execution_mode: 'read_only',
    max_model_calls: 0,
    command_timeout_seconds: 10,
    total_timeout_seconds: 30,
    max_output_bytes: 1000,
    issued_at: now,
    expires_at: now + 900,
  };
  const starts = () =>
    existsSync(at('provider.log')) ? readFileSync(at('provider.log'), 'utf8').trim().split('\n') : [];
  return { at, spec, script, starts };
}
