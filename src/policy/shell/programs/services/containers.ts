import type { Arguments } from '../../given-arguments.js';
import type { BuiltIn, BuiltIns } from '../../grammar.js';
import { fetches, group, reads } from './describe.js';

const LISTING = '-aq -f= --all --quiet --filter= --format= --no-trunc';
const PS = reads(`${LISTING} -ls -n= --latest --size --last=`);
const IMAGES = reads(`${LISTING} --digests`);
const LOGS = '-ft -n= --follow --timestamps --tail= --since= --until=';

/** All of a container's settings include its environment, so only a format that picks other fields is understood. */
function mayShowEnvironment(args: Arguments): string | false {
  const format = args.values('-f --format').at(-1);
  const isNarrow =
    typeof format === 'string' &&
    format.includes('{{') &&
    !/\$|(?<![\w)])\.(?!State|Name|Id\b|ID\b|Image|Created|Mounts|NetworkSettings|RestartCount|IPAddress|Config\.Image)/.test(
      format,
    );
  return !isNarrow && 'it may print the environment of a container';
}
const INSPECT = reads('-s -f= --format= --size --type=', mayShowEnvironment);

const COMPOSE: BuiltIn = {
  ...group({
    'ps ls images top port version': reads('-aq --all --quiet --services --short --filter= --format= --status='),
    logs: reads(`${LOGS} --no-color --no-log-prefix`),
    config: reads(
      '-q --quiet --services --volumes --images --profiles',
      (args) => args.flags.length === 0 && 'it prints the values of .env',
    ),
  }),
  flags: '-f=read -p= --file=read --project-name= --profile= --help',
};
const COMPOSE_DESTROYS = [
  'down -v|--volumes !--dry-run',
  'rm -v|--volumes !--dry-run',
  'push|publish !--dry-run',
  'build --push !--dry-run',
];

const SELECT = '-A -l= --all-namespaces --selector= --field-selector= --no-headers --sort-by=';
const SECRETS = 'secret|secrets|secret/*|secrets/*|secret.*|secrets.*|secret,*|secrets,*|*,secret*';

/** A format such as `go-template-file=…` prints a file of this machine. */
function namesTemplateFile(args: Arguments): string | false {
  const isFile = args.values('-o --output').some((format) => typeof format !== 'string' || /^[^=]*file/.test(format));
  return isFile && 'its format may name a file';
}

/** Containers and clusters. Flags that name another server, or a file of settings, are left out. */
export const CONTAINERS: BuiltIns = {
  'docker podman nerdctl': {
    ...group({
      ps: PS,
      images: IMAGES,
      logs: reads(LOGS),
      inspect: INSPECT,
      'version info top port diff': reads('-f= --format='),
      stats: reads('-a --all --no-stream --no-trunc --format='),
      search: '-f= --filter= --format= --limit=',
      container: group({ 'ls list ps': PS, logs: reads(LOGS), inspect: INSPECT }),
      image: group({ 'ls list': IMAGES, inspect: INSPECT }),
      'volume network context': group({ 'ls list inspect show': reads(LISTING) }),
      system: group({ 'df info': reads('-v --verbose --format=') }),
      compose: COMPOSE,
    }),
    flags: '-v --version --help',
    irreversible: [
      'system|volume|container|image|network|builder|buildx prune',
      'system reset',
      'volume|secret|stack|service|machine rm|remove|down',
      'rm|rmi -f|-v|--force|--volumes',
      'container|image rm|remove -f|-v|--force|--volumes',
      'push',
      'image|manifest push',
      'build|buildx|builder --push',
      'build|buildx|builder -o|--output=*type=registry*|*push=true*',
      ...COMPOSE_DESTROYS.map((pattern) => `compose ${pattern}`),
    ],
    remote: ['exec|run', 'container|compose exec|run'],
  },
  'docker-compose podman-compose': { ...COMPOSE, irreversible: COMPOSE_DESTROYS, remote: ['exec|run'] },
  'kubectl oc': {
    ...group(
      {
        'get events': fetches(
          `${SELECT} -w -o= -L= --output= --watch --show-labels --label-columns= --ignore-not-found --for= --types=`,
          namesTemplateFile,
        ),
        'describe top': `${SELECT} --containers`,
        logs: `-fp -c= -l= --follow --previous --container= --selector= --all-containers --prefix --since= --since-time=
          --tail= --timestamps`,
        'explain api-resources api-versions': '--recursive --namespaced --api-group=',
        'cluster-info': { network: true },
        version: {
          flags: '-o= --output= --client',
          refine: (call, args) => args.has('--client') || call.connect(null),
        },
        auth: group({ 'can-i whoami': '-A --list' }),
        rollout: group({ 'status history': '-w --watch --revision= --timeout=' }),
        config: group({ 'current-context get-contexts get-clusters': reads('-o= --output=') }),
      },
      '-n= --namespace= --context= --request-timeout=',
    ),
    irreversible: ['delete|drain !--dry-run', 'apply --prune !--dry-run', 'apply|replace --force !--dry-run'],
    printsSecrets: [
      `get ... ${SECRETS} -o|--output=yaml|kyaml|json*|*template*|custom-columns*`,
      `get ... ${SECRETS} --template`,
      'get --raw=*/secrets*',
      'config view --raw|--flatten',
      'create token',
      'whoami -t|--show-token',
    ],
    remote: ['exec|run|debug'],
  },
  helm: {
    ...group(
      {
        'list ls':
          '-aAdqr -f= -l= -o= --all --all-namespaces --deployed --failed --pending --short --filter= --output=',
        // With `--output`, the status includes the release's values.
        'status history': '--revision= --max=',
        repo: group({ 'list ls': reads('-o= --output=') }),
        search: group({ repo: reads('-l -o= --versions --version= --output='), hub: '-o= --output=' }),
        version: reads('--short'),
      },
      '-n= --namespace= --kube-context=',
    ),
    irreversible: ['uninstall|un|delete|del !--dry-run', 'push'],
  },
  helmfile: { irreversible: ['destroy|delete'] },
  'kind minikube eksctl kops': { irreversible: ['delete'] },
  'k3d argocd flux velero': { irreversible: ['delete|uninstall', '* delete'] },
  'skaffold tilt istioctl': { irreversible: ['delete|down|uninstall !--dry-run'] },
  nomad: { irreversible: ['... stop -purge', '* delete|purge'] },
  consul: { irreversible: ['... delete'] },
  vagrant: { irreversible: ['destroy'] },
};
