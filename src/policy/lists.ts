/** Paths on the secret or the protected list. */
export interface ListEntry {
  readonly path: readonly string[];
  readonly except?: readonly string[];
}

/** Changes to the secret or the protected list. */
export interface ListChange {
  /** Path patterns to add. */
  readonly add?: readonly string[];
  /** Path patterns to take off the built-in list. What a layer added stays. */
  readonly remove?: readonly string[];
}

const anywhere = (...names: string[]): string[] => names.map((name) => `**/${name}`);
const SAMPLE = '{example,sample,template,tmpl,dist,defaults,schema}';

/** Files whose contents are credentials. Reading or writing one asks, whatever an `allow` rule says. */
export const SECRET_PATHS: readonly ListEntry[] = [
  {
    path: anywhere('.env{,.*,-*,_*,[0-9]*}', '*.env', '{.envrc,.dev.vars,.flaskenv}{,.*}'),
    except: anywhere(
      `.env{.,-,_}${SAMPLE}`,
      `{.env.*,.envrc,.dev.vars,.flaskenv}.${SAMPLE}`,
      `{,.}${SAMPLE}.env`,
      '.env.d.ts',
      // A Python virtual environment is often named .env.
      '.env*/{bin,include,lib,lib64,share,Include,Lib,Scripts,pyvenv.cfg}',
    ),
  },
  { path: [...anywhere('.ssh'), '~/.ssh'], except: anywhere('.ssh/*.pub', '.ssh/known_hosts') },
  {
    path: anywhere('id_{rsa,dsa,ecdsa,ed25519}{,_*,-*}', '*.{pem,key,p8,p12,pfx,ppk,jks,keystore,kdbx}'),
    except: anywhere('{ca,cacert,cert,chain,fullchain,public}.pem', '*.{pub,crt,cert}.pem', 'id_*.pub'),
  },
  {
    // These are often kept once for each environment, as `secrets.prod.yaml` is.
    path: anywhere('{secrets,credentials}{.,-,_}*.json', 'secrets{.,-,_}*.{toml,yaml,yml}'),
    except: anywhere(`{secrets,credentials}*${SAMPLE}.*`),
  },
  {
    path: [
      ...anywhere('{.,_}netrc', '.{npmrc,pypirc,pgpass,my.cnf,s3cfg,htpasswd,git-credentials,vault-token}'),
      ...anywhere(
        '{,.}credentials.json',
        'service{-,_}account*.json',
        'secrets.{json,toml,yaml,yml}',
        '{,.}secrets/*.txt',
        'local.settings.json',
        'secret{,s}{,.auto}.tfvars',
        '*.tfstate{,.backup}',
      ),
      ...anywhere(
        '.aws/{credentials,sso,cli/cache}',
        '.azure',
        '.config/{gcloud,gh/hosts.yml}',
        '.kube/config',
        '.gnupg',
      ),
      ...anywhere(
        '.docker/config.json',
        '.cargo/credentials{,.toml}',
        '.gem/credentials',
        '.terraform.d/credentials.tfrc.json',
      ),
      ...anywhere('.codex/auth.json', '.gemini/oauth_creds.json', '.claude.json'),
      '~/.{bash,zsh,psql,mysql}_history',
      '~/.{password-store,m2/settings.xml,gradle/gradle.properties,cache/huggingface/{token,stored_tokens}}',
      '~/.config/{rclone,sops,github-copilot,git/credentials}',
      '~/.local/share/{keyrings,opencode/auth.json}',
      '~/Library/Keychains',
      '/etc/{shadow,gshadow}{,-}',
      '/etc/ssh/ssh_host_*_key',
      '/{run,var/run}/secrets',
      '/proc/**/{environ,mem}',
    ],
  },
];

const COPY_WORD = 'bak|bkp|backup|old|orig|original|save|saved|copy|prev|tmp|temp|new|sw[m-p]';
/** What editors, file managers and people add to a copy's name, at its end or before its extension. */
const COPY_MARK = new RegExp(
  String.raw`(?:[-_. ]{1,3}(?:(?:${COPY_WORD})\d{0,14}|\d{1,14}|\((?:\d{1,4}|copy)\))|\.~\d{1,4}~|[~#]){1,6}(?=(?:\.[a-z]{2,7})?(?:/|$))`,
  'gi',
);
/** Emacs saves `name` as `#name#`, and Vim as `.name.swp`. */
const COPY_PREFIX = /(?<=^|\/)(?:#|copy of |\.(?=[^/]+\.sw[m-p]$))/gi;
const NONE: readonly string[] = [];

/**
 * The paths of which a path may be a backup or a copy, going by its name: `.npmrc` for `.npmrc.bak`, and `secrets.json`
 * for `secrets (1).json`. A copy of a secret file is a secret file.
 */
export function originalsOf(path: string): readonly string[] {
  const unmarked = path.replace(COPY_MARK, '');
  if (!/#|copy of |\.sw[m-p]$/i.test(path)) return unmarked === path ? NONE : [unmarked];
  // The dot before a swap file's name may be Vim's or the file's own.
  return [unmarked, path.replace(COPY_PREFIX, '').replace(COPY_MARK, '')];
}

/** Files that decide what runs, or what an agent may do. Writing one asks, whatever an `allow` rule says. */
export const PROTECTED_PATHS: readonly ListEntry[] = [
  {
    path: [
      ...anywhere('.git', '.gitconfig', '.config/git', '.husky', '.githooks'),
      ...anywhere('.pre-commit-config.yaml', '{,.}lefthook{,-local}.{yml,yaml}'),
      ...anywhere(
        'countersign.{json,jsonc}',
        'countersign.*.{json,jsonc}',
        '.countersign',
        '.countersign-*',
        '.countersign-*/',
      ),
      ...anywhere(
        '.{claude,codex,cursor,gemini,windsurf,continue,opencode,roo,kiro}',
        '.mcp.json',
        'opencode.{json,jsonc}',
        '.aider.conf.yml',
      ),
      ...anywhere('.{vscode,idea,zed,devcontainer}', '*.code-workspace'),
      ...anywhere(
        '.bash{rc,_profile,_login,_logout,_aliases}',
        '.profile',
        '.z{shrc,shenv,profile,login,logout}',
        '.config/fish',
      ),
    ],
  },
];

/** Branches to which a push asks, unless the policy names others. */
export const PROTECTED_BRANCHES: readonly string[] = ['main', 'master'];
