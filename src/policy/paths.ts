/** The longest path that is judged. Linux stops at 4,096 bytes; anything longer counts as a path that cannot be told. */
export const MAX_PATH_LENGTH = 4096;

/** Turns paths as people and models spell them into the one form that effects and rules use. */
export interface Paths {
  /** The absolute root with forward slashes, or `undefined` for a policy without one. */
  readonly root: string | undefined;
  /** The absolute home folder, or `undefined` where it is not known. */
  readonly home: string | undefined;
  /** Whether the root is a Windows path, so that backslashes separate. */
  readonly windows: boolean;
  /**
   * Resolves a path by its spelling alone, against `from` (itself resolved; the root by default). A leading `~/` is
   * the home folder. Gives a relative path inside the root (`.` for the root itself), an absolute one outside it,
   * and `null` for a path that cannot be told.
   */
  resolve(path: string, from?: string | null): string | null;
  /** Whether a resolved path lies inside the root. */
  isInside(resolved: string): boolean;
  /** The absolute form of a resolved path. */
  absolute(resolved: string): string;
}

/** Where paths are anchored, and how the disk compares names. */
export interface PathOptions {
  readonly root?: string | undefined;
  readonly home?: string | undefined;
  readonly caseSensitive?: boolean | undefined;
}

const WINDOWS_ROOT = /^(?:[a-z]:[\\/]|\\\\)/i;
const WINDOWS_TOP = /^(?:[a-z]:(?=\/)|\/\/[^/]+\/[^/]+)/i;
// Devices, 8.3 short names and the wildcards of the Windows API all open something other than what is spelled.
const WINDOWS_ALIAS =
  /^(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³]) *(?:\.|$)|^[^.]{1,6}~\d+(?:\.[^.]{0,3})?$|[<>"]/i;
// A path with none of these is already resolved, apart from its relation to the root.
const UNTIDY = /\0|\/\/|(?:^|\/)\.\.?(?:\/|$)|\/$|^~/;
export const NOT_ASCII = /[^\0-\x7f]/;
// HFS+ skips these when it compares names.
const IGNORABLE = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

/** The form under which a disk that ignores case and Unicode form sees two names as one. */
export function foldName(name: string): string {
  if (!NOT_ASCII.test(name)) return name.toLowerCase();
  // Through upper case, so that `ſ` meets `s` and `ß` meets `ss`. A final sigma depends on its place, so it goes too.
  return name.replace(IGNORABLE, '').toLowerCase().toUpperCase().toLowerCase().replaceAll('ς', 'σ').normalize('NFC');
}

/** Whether a path is absolute, on any system. */
export function isAbsolute(path: string): boolean {
  return path.startsWith('/') || WINDOWS_ROOT.test(path);
}

/** Drops empty, `.` and `..` segments from the part of an absolute path that follows its drive or share. */
function tidy(top: string, rest: string, windows: boolean): string | null {
  const kept: string[] = [];
  for (const segment of rest.split('/')) {
    if (segment === '..') kept.pop();
    else if (segment === '' || segment === '.') continue;
    else if (!windows) kept.push(segment);
    else {
      // Windows opens `.env` for `.env::$DATA`, `.env.` and `.env `.
      let end = segment.includes(':') ? segment.indexOf(':') : segment.length;
      while (end > 0 && '. '.includes(segment.charAt(end - 1))) end--;
      if (end === 0) return null;
      kept.push(segment.slice(0, end));
    }
  }
  return `${top}/${kept.join('/')}`;
}

function joinWindows(spelled: string, from: string | null): string | null {
  const path = spelled
    .replaceAll('\\', '/')
    .replace(/^\/\/[?.]\/unc\//i, '//')
    .replace(/^\/\/[?.]\/(?=[a-z]:\/)/i, '');
  // `C:file` depends on a per-drive folder, and `//./` names a device.
  if (/^[a-z]:(?!\/)|^\/\/[?.]\//i.test(path)) return null;
  const own = WINDOWS_TOP.exec(path)?.[0];
  if (own) return tidy(own[1] === ':' ? own.toUpperCase() : own, path.slice(own.length), true);
  const top = from === null ? undefined : WINDOWS_TOP.exec(from)?.[0];
  if (!from || !top || path.startsWith('//')) return null;
  return tidy(top, path.startsWith('/') ? path : `${from.slice(top.length)}/${path}`, true);
}

function joinPosix(path: string, from: string | null): string | null {
  if (path.startsWith('/')) return tidy('', path, false);
  return from === null ? null : tidy('', `${from}/${path}`, false);
}

/** Builds the path functions for one root. The root and the home folder must be absolute. */
export function createPaths(options: PathOptions): Paths {
  const windows = WINDOWS_ROOT.test(options.root ?? '');
  const join = windows ? joinWindows : joinPosix;
  const root = options.root === undefined ? undefined : (join(options.root, null) ?? undefined);
  const home = options.home === undefined ? undefined : (join(options.home, null) ?? undefined);
  const prefix = root === undefined || root.endsWith('/') ? (root ?? '/') : `${root}/`;
  const folds = !(options.caseSensitive ?? !windows);
  const foldedPrefix = foldName(prefix);
  const depth = prefix.split('/').length - 1;

  const isInside = (resolved: string): boolean =>
    resolved.charCodeAt(0) !== 47 && !(windows && resolved.charCodeAt(1) === 58);
  const absolute = (resolved: string): string =>
    resolved === '.' ? (root ?? '/') : isInside(resolved) ? prefix + resolved : resolved;

  function relativise(path: string): string {
    if (root === undefined) return path;
    if (path === root) return '.';
    if (path.startsWith(prefix)) return path.slice(prefix.length);
    if (!folds || !foldName(`${path}/`).startsWith(foldedPrefix)) return path;
    return path.split('/').slice(depth).join('/') || '.';
  }

  function resolve(path: string, from: string | null = '.'): string | null {
    if (path.length > MAX_PATH_LENGTH) return null;
    if (!windows && path !== '' && !UNTIDY.test(path)) {
      if (path.charCodeAt(0) === 47) return relativise(path);
      if (from === '.') return path;
      if (from !== null && root !== undefined && isInside(from)) return `${from}/${path}`;
    }
    if (!windows && from === '.' && root !== undefined) {
      // The commonest untidy spellings: `./src` and `src/`.
      const bare = path.slice(path.startsWith('./') ? 2 : 0, path.endsWith('/') ? -1 : undefined);
      if (bare !== '' && bare.charCodeAt(0) !== 47 && !UNTIDY.test(bare)) return bare;
    }
    if (path.includes('\0')) return null;
    const atHome = path === '~' || path.startsWith('~/') || (windows && path.startsWith('~\\'));
    const joined = atHome ? join(`.${path.slice(1)}`, home ?? null) : join(path, from === null ? null : absolute(from));
    if (joined === null) return null;
    const resolved = relativise(joined);
    return windows && resolved.split('/').some((name) => WINDOWS_ALIAS.test(name)) ? null : resolved;
  }

  return { root, home, windows, resolve, isInside, absolute };
}
