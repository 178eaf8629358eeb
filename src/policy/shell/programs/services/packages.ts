import type { Arguments } from '../../given-arguments.js';
import type { BuiltIn, BuiltIns } from '../../grammar.js';
import { fetches, group, noOperands, reads } from './describe.js';

/** Any other kind of package, such as `github:a/b`, is cloned or unpacked. */
function namesOtherSource({ operands: [name = 'a'] }: Arguments): string | false {
  const isInRegistry = typeof name === 'string' && /^(?:@[\w.-]+\/)?\w[\w.-]*(?:@[\w.^~<>=*-]+)?$/.test(name);
  return !isInRegistry && 'the package may not come from the registry';
}

/** A toolchain that is understood only when asked for its version. */
const VERSION: BuiltIn = { style: 'words', flags: '-v --version', subcommands: {} };
const PUBLISHES = 'publish !--dry-run';
const NPM_DESTROYS = ['pub|publ*|unp*|deprecate !--dry-run', 'owner|dist-tag|token rm|remove|revoke'];

/** Package managers and publishers. */
export const PACKAGES: BuiltIns = {
  npm: {
    ...group(
      {
        'ls list ll la explain why': reads(
          '-alp --all --long --parseable --depth= --omit= --include= --package-lock-only',
        ),
        'root prefix': reads(),
        pkg: group({ get: reads() }),
        'view info show v': fetches('', namesOtherSource),
        'outdated search whoami ping': '-al --all --long',
        audit: fetches('--omit= --audit-level=', noOperands),
      },
      '-gv -w= --global --json --version --workspace= --workspaces',
    ),
    irreversible: NPM_DESTROYS,
    printsSecrets: ['token create'],
  },
  // No use of pnpm, yarn or cargo is understood: a file in the project picks the version that they fetch and run.
  pnpm: { irreversible: [...NPM_DESTROYS, `recursive ${PUBLISHES}`] },
  // Yarn 1 has no dry run, and ignores the flag.
  yarn: { irreversible: ['publish', 'workspace * publish', 'workspaces ... publish !--dry-run'] },
  'bun deno': { ...VERSION, irreversible: [PUBLISHES] },
  'pip pip3': group({
    list: {
      ...reads('-eloquv --editable --local --user --outdated --uptodate --not-required --format= --exclude='),
      network: '-o -u --outdated --uptodate',
    },
    'show freeze check': reads('-flv --files --local --user --all --verbose --exclude-editable'),
  }),
  cargo: {
    irreversible: [
      'publish !--dry-run|-n',
      'yank !--undo',
      'release -x|--execute',
      'workspaces|ws publish !--dry-run',
      'owner -r|--remove',
    ],
  },
  gem: { ...VERSION, irreversible: ['push|yank'] },
  'poetry uv jsr': { irreversible: [PUBLISHES] },
  'hatch pdm flit rye maturin lerna changeset changesets vsce ovsx': { irreversible: ['publish|unpublish|upload'] },
  'twine setup.py': { irreversible: ['... upload'] },
  'semantic-release release-it np': { irreversible: ['!--dry-run|-d|--preview|--version'] },
  nx: { irreversible: ['release publish !--dry-run|-d', 'release -y|--yes !--dry-run|-d'] },
  fastlane: { irreversible: ['... deliver|pilot|supply|upload_to_*|nuke'] },
  goreleaser: { irreversible: ['release !--snapshot'] },
  'mvn mvnw': { irreversible: ['... deploy|deploy:*|release:perform|flyway:clean'] },
  'gradle gradlew': {
    irreversible: [
      '... publish|*:publish|*publishPlugins|*publishToSonatype|*publish*ToMavenCentral|*publish*Repository|*flywayClean !--dry-run|-m',
    ],
  },
  dotnet: { irreversible: ['nuget push|delete', 'ef database drop !--dry-run', 'ef database update 0'] },
  'dotnet-ef': { irreversible: ['database drop !--dry-run', 'database update 0'] },
  nuget: { irreversible: ['push|delete'] },
  mix: { irreversible: ['hex.publish !--dry-run', '... ecto.drop*|ecto.reset*|ecto.rollback*'] },
  'dart flutter': { irreversible: ['pub publish !--dry-run|-n'] },
  pod: { irreversible: ['trunk push|delete'] },
};
