const TIMEOUT_MS = 10_000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
// A question is asked before anyone has approved anything, so it must start no program that a setting names.
const OPTIONS = ['--no-pager', '--no-optional-locks'];
const SETTINGS = ['core.fsmonitor=', 'core.hooksPath=/dev/null', 'safe.bareRepository=explicit'];
// A partial clone would otherwise fetch what it lacks.
const ENV = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' };

async function runGit(folder: string, settings: readonly string[], args: readonly string[]): Promise<string> {
  // Imported on demand, because most calls never need it and a hook pays for start-up on every call.
  const { execFile } = await import('node:child_process');
  const options = {
    env: { ...process.env, ...ENV },
    timeout: TIMEOUT_MS,
    maxBuffer: MAX_OUTPUT_BYTES,
    windowsHide: true,
  };
  const argv = [...OPTIONS, ...settings.flatMap((setting) => ['-c', setting]), '-C', folder, ...args];
  return new Promise((resolve, reject) => {
    execFile('git', argv, options, (error, stdout) => (error ? reject(error) : resolve(stdout)));
  });
}

/** The settings that turn off the filter or the hook that a key of git's configuration belongs to. */
function turnOff(key: string): string[] {
  const [, kind, name] = /^(filter|hook)\.(.*)\.\w+$/s.exec(key) ?? [];
  if (name === undefined) return [];
  if (/[=\ufffd]/.test(name)) throw new Error(`git -c cannot name the ${kind} ${name}`);
  const settings = kind === 'hook' ? ['enabled=false'] : ['clean=', 'smudge=', 'process=', 'required=false'];
  return settings.map((setting) => `${kind}.${name}.${setting}`);
}

/** What the installed git prints when it runs in an absolute folder, or `undefined` if it fails or takes too long. */
export async function askGit(folder: string, args: readonly string[]): Promise<string | undefined> {
  try {
    // Git has no switch for all filters, so each is turned off by name. Resolving a name reads no file through one.
    const keys =
      args[0] === 'rev-parse' ? '' : await runGit(folder, SETTINGS, ['config', '--list', '--name-only', '-z']);
    return await runGit(folder, [...SETTINGS, ...new Set(keys.split('\0').flatMap(turnOff))], args);
  } catch {
    return undefined;
  }
}
