import { READ } from '../../access.js';
import type { Call } from '../../call.js';
import type { Arguments } from '../../given-arguments.js';
import type { BuiltIn, BuiltIns } from '../../grammar.js';
import { dropStart, startOf, UNKNOWN } from '../../value.js';
import { group } from './describe.js';

/** `gh api` and `glab api` send one request, whose method follows from their flags. */
function request(call: Call, args: Arguments): void {
  const fields = args.values('-f -F --field --raw-field');
  for (const field of args.values('-F --field')) {
    const file = /^[^=]*=@/.exec(startOf(field));
    if (file) call.touch(READ, dropStart(field, file[0].length));
    else if (typeof field !== 'string' && !field.inert && !/=./.test(field.start)) call.touch(READ, UNKNOWN);
  }
  const [endpoint = ''] = args.operands;
  const isQuery =
    endpoint === 'graphql' && fields.every((field) => typeof field === 'string' && !/mutation|=@/.test(field));
  const sends = args.has('--input') || (fields.length > 0 && !isQuery);
  const method = args.values('-X --method').at(-1) ?? (sends ? 'POST' : 'GET');
  const overrides = args.values('-H --header').some((header) => typeof header !== 'string' || /method/i.test(header));
  const url = /^https?:/.test(startOf(endpoint)) ? endpoint : null;
  call.connect(url, typeof method === 'string' && !overrides ? method : null, args.has('--input'));
}

const API: BuiltIn = {
  flags: `-i -X= -f= -F= -H= --method= --field= --raw-field= --header= --input=read --include --paginate --slurp --silent
    --hostname=`,
  operands: 'text...',
  refine: request,
};
const DESTROYING_REQUESTS = [
  'api -X|--method=DELETE',
  'api */merge -X|--method=PUT',
  'api graphql -f|-F|--field|--raw-field=*mutation*delete*|*mutation*mergePullRequest*',
];

// `--web` is left out everywhere: it starts a browser.
const FORMAT = '-q=jq -t= --jq=jq --json= --template=';
const LIST = `${FORMAT} -L= --limit=`;
const FILTER = `${LIST} -a= -A= -l= -s= -S= --assignee= --author= --label= --state= --search=`;
const VIEW = `${FORMAT} -c --comments`;
const GITLAB_LIST = `-Ac -a= -l= -p= -P= -F= --all --closed --assignee= --author= --label= --search= --page= --per-page=
  --output=`;
const GITLAB_VIEW = '-c -F= --comments --output=';

/** The command lines of GitHub and GitLab. */
export const FORGES: BuiltIns = {
  gh: {
    ...group(
      {
        pr: group({
          'list ls': `${FILTER} -d -B= -H= --draft --base= --head=`,
          'view status': VIEW,
          diff: '--name-only --patch --color=',
          checks: `${FORMAT} -i= --watch --required --fail-fast --interval=`,
        }),
        issue: group({ 'list ls': `${FILTER} -m= --milestone= --mention=`, 'view status': VIEW }),
        run: group({
          'list ls': `${LIST} -a -b= -c= -e= -s= -u= -w= --all --branch= --commit= --event= --status= --user= --workflow=`,
          view: `${FORMAT} -v -a= -j= --attempt= --job= --log --log-failed --exit-status --verbose`,
          watch: '-i= --interval= --exit-status --compact',
        }),
        workflow: group({ list: `${LIST} -a --all`, view: '-y -r= --yaml --ref=' }),
        'repo release': group({ list: LIST, view: FORMAT }),
        'label secret variable cache gist': group({ list: LIST }),
        search: group({
          'code commits issues prs repos': `${LIST} --owner= --language= --state= --author= --label= --sort=`,
        }),
        auth: group({ status: '-a --active' }),
        status: '',
        api: { ...API, flags: `${API.flags} -q=jq -t= --jq=jq --template=` },
      },
      '-R= --repo= --version',
    ),
    irreversible: [
      'repo|release|issue|gist|run|secret|variable|label|project|codespace|cs|ssh-key|gpg-key delete|delete-asset|remove|item-delete|field-delete',
      'repo deploy-key delete',
      'repo archive',
      'pr close -d|--delete-branch',
      'repo sync --force',
      'repo edit --visibility',
      'repo|gist create|new --public',
      'release create|new !--draft|-d',
      'release edit --draft=false',
      'release upload --clobber',
      'pr merge !--disable-auto',
      'issue transfer',
      ...DESTROYING_REQUESTS,
    ],
    printsSecrets: ['auth token|git-credential', 'auth status -t|--show-token', 'config get oauth_token'],
  },
  glab: {
    ...group(
      {
        'mr issue': group({ 'list ls': GITLAB_LIST, 'view show': GITLAB_VIEW, diff: '--raw --color=' }),
        ci: group({ 'list get status trace': '-b= -F= --branch= --output=' }),
        'repo release label': group({ 'list view': '' }),
        auth: group({ status: '' }),
        api: API,
      },
      '-R= --repo= --version',
    ),
    irreversible: [
      'repo|project|release|issue|mr|ci|variable|label|schedule|ssh-key|deploy-key delete|del',
      'repo transfer',
      'release create',
      'mr merge|accept',
      'token revoke|rotate',
      ...DESTROYING_REQUESTS,
    ],
    printsSecrets: ['auth status -t|--show-token', 'config get token', 'variable get|export', 'token create'],
  },
};
