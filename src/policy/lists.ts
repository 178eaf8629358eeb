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
    path: anywhere('.env', '.env.*', '*.env', '.envrc', '.dev.vars'),
    except: anywhere(
      `.env.${SAMPLE}`,
      `.env.*.${SAMPLE}`,
      `{,.}${SAMPLE}.env`,
      '.env.d.ts',
      // A Python virtual environment is often named .env.
      '.env/{bin,include,lib,lib64,share,Include,Lib,Scripts,pyvenv.cfg}',
    ),
  },
  { path: [...anywhere('.ssh'), '~/.ssh'], except: anywhere('.ssh/*.pub', '.ssh/known_hosts') },
  {
    path: anywhere('id_{rsa,dsa,ecdsa,ed25519}{,_sk}', '*.{pem,key,p8,p12,pfx,ppk,jks,keystore,kdbx}'),
    except: anywhere('{ca,cacert,cert,chain,fullchain,public}.pem', '*.{pub,crt,cert}.pem'),
  },
  {
    path: [
      ...anywhere('{.,_}netrc', '.{npmrc,pypirc,pgpass,my.cnf,s3cfg,htpasswd,git-credentials,vault-token}'),
      ...anywhere(
        '{,.}credentials.json',
        'service{-,_}account*.json',
        'secrets.{json,toml,yaml,yml}',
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
