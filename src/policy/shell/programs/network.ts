import { READ, WRITE } from '../access.js';
import type { Call } from '../call.js';
import type { Arguments } from '../given-arguments.js';
import type { BuiltIn, BuiltIns } from '../grammar.js';
import { baseName, concatenate, dropStart, startOf, UNKNOWN, type Value } from '../value.js';

const CURL_DATA = '-d --data --data-ascii --data-binary --data-urlencode --json';
const CURL_FORM = '-F --form';
/** HTTPie and xh also take `:3000/path`. */
const THIS_MACHINE = /^(?:(?:https?:\/\/)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])|(?=:))(?::\d*)?(?:\/|$)/i;

function methodOf(values: readonly Value[], otherwise: string): string | null {
  const method = values.at(-1) ?? otherwise;
  return typeof method === 'string' ? method : null;
}

/** The address with the scheme that curl and wget assume. */
export function withScheme(url: Value): Value {
  return typeof url === 'string' && !/^\w+:\//.test(url)
    ? `${/^(ftp|dict|ldap|imap|smtp|pop3)\./i.exec(url)?.[1] ?? 'http'}://${url}`
    : url;
}

/** Records a request. Other protocols than these can change something whatever the method. */
function request(call: Call, url: Value, method: string | null, hasBody: boolean): void {
  const address = withScheme(url);
  if (/^file:/i.test(startOf(address))) {
    const path = typeof address === 'string' ? /^file:\/\/(\/[^%{[?#]*)$/i.exec(address)?.[1] : undefined;
    call.touch(hasBody ? WRITE : READ, path ?? UNKNOWN);
  } else call.connect(address, /^(?:https?|ftps?):/i.test(startOf(address)) ? method : null, hasBody);
  if (typeof address !== 'string' && !/^\w+:/.test(address.start)) call.touch(READ, UNKNOWN);
}

/** The name under which a download is saved. */
function remoteName(url: Value): Value {
  const path = typeof url === 'string' ? /^\w+:\/\/[^/]*([^%{[?#]*)$/.exec(withScheme(url) as string)?.[1] : undefined;
  return path === undefined ? UNKNOWN : path.endsWith('/') || path === '' ? 'index.html' : baseName(path);
}

/** Records the file that a value such as `@body.json` names, where `marker` matches up to its name. */
function readMarked(call: Call, values: readonly Value[], marker: RegExp): void {
  for (const value of values) {
    const found = marker.exec(startOf(value));
    if (!found && typeof value !== 'string' && !value.inert && /^[\w=-]*$/.test(value.start)) call.touch(READ, UNKNOWN);
    const file = found ? dropStart(value, found[0].length) : '-';
    if (file !== '-') call.touch(READ, file);
  }
}

function curl(call: Call, args: Arguments): void {
  const uploads = args.values('-T --upload-file');
  const sends = args.has(`${CURL_DATA} ${CURL_FORM} --data-raw --form-string`) && !args.has('-G --get');
  const implied = uploads.length > 0 ? 'PUT' : sends ? 'POST' : args.has('-I --head') ? 'HEAD' : 'GET';
  const given = [...args.operands, ...args.values('--url')];
  // `@list` names a file of addresses.
  const urls = given.map((url) => (startOf(url).startsWith('@') ? UNKNOWN : url));
  for (const url of urls)
    request(call, url, methodOf(args.values('-X --request'), implied), sends || uploads.length > 0);
  readMarked(call, args.values(`${CURL_DATA} -H --header -w --write-out`), /^@/);
  readMarked(call, args.values('--data-urlencode'), /^[^=@]+@/);
  for (const field of args.values(CURL_FORM)) {
    // A field can name further files, in quotes, after commas and in `;headers=@`.
    const simple =
      typeof field === 'string' && /^[^=]*=(?:[^@<]*|[@<][^,;"]*(?:;(?:type|filename)=[^,;"]*)*)$/.test(field);
    if (simple) readMarked(call, [field.replace(/;.*/s, '')], /^[^=]*=[@<]/);
    else call.touch(READ, UNKNOWN);
  }
  for (const file of uploads) if (file !== '-') call.touch(READ, /[{[]/.test(startOf(file)) ? UNKNOWN : file);
  for (const cookie of args.values('-b --cookie')) if (!startOf(cookie).includes('=')) call.touch(READ, cookie);
  for (const format of args.values('-w --write-out'))
    if (typeof format !== 'string' || /^@|%output/.test(format)) call.touch(WRITE, UNKNOWN);
  const folder = args.values('--output-dir').at(-1);
  const inFolder = (file: Value): Value => (folder === undefined ? file : concatenate([folder, '/', file]));
  for (const file of args.values('-D --dump-header -c --cookie-jar')) if (file !== '-') call.touch(WRITE, file);
  for (const file of args.values('-o --output'))
    if (file !== '-') call.touch(WRITE, /#\d/.test(startOf(file)) ? UNKNOWN : inFolder(file));
  if (args.has('-O --remote-name --remote-name-all'))
    for (const url of urls)
      call.touch(WRITE, args.has('-J --remote-header-name') ? UNKNOWN : inFolder(remoteName(url)));
}

function wget(call: Call, args: Arguments): void {
  const sends = args.has('--post-data --post-file --body-data --body-file');
  const method = methodOf(args.values('--method'), sends ? 'POST' : 'GET');
  const documents = args.values('-O --output-document');
  const folder = args.values('-P --directory-prefix').at(-1) ?? '.';
  for (const url of args.operands) {
    request(call, url, method, sends);
    if (documents.length === 0 && !args.has('--spider')) call.touch(WRITE, concatenate([folder, '/', remoteName(url)]));
  }
  for (const file of documents) if (file !== '-') call.touch(WRITE, file);
}

/** The argument that makes a request a DELETE, unless it goes only to this machine. */
function deletesElsewhere(args: readonly Value[]): string[] | undefined {
  const words = args.map(startOf);
  const method = words.find((word) => /^(?:-\w*X|--(?:request|method)=)?delete$/i.test(word));
  if (method === undefined) return undefined;
  const addresses = words.filter((word) => THIS_MACHINE.test(word) || /^https?:/i.test(word));
  return addresses.length > 0 && addresses.every((address) => THIS_MACHINE.test(address)) ? undefined : [method];
}

/** A program that asks about, or probes, the hosts among its operands. */
function probe(flags: string): BuiltIn {
  return {
    flags,
    operands: 'text...',
    refine(call, args) {
      const hosts = args.operands.filter((host) => typeof host !== 'string' || !/^(?:\+|[A-Z]+$)/.test(host));
      for (const host of hosts)
        call.connect(typeof host === 'string' ? `${call.name}://${host.replace(/^@/, '').toLowerCase()}` : null);
      if (hosts.length === 0) call.connect(null);
    },
  };
}

/** Programs that use the network. Flags that send a request elsewhere, or read settings from a file, are left out. */
export const NETWORK: BuiltIns = {
  curl: {
    flags: `-046fgGiIJkLNOqsSv -A= -b= -c= -C= -d= -D= -e= -F= -H= -m= -o= -r= -T= -u= -w= -X= --silent --show-error --fail
      --fail-with-body --location --include --head --insecure --verbose --compressed --get --globoff --no-buffer --ipv4
      --ipv6 --http1.0 --http1.1 --http2 --progress-bar --no-progress-meter --create-dirs --remote-name --user-agent=
      --cookie= --cookie-jar= --continue-at= --data= --data-ascii= --data-binary= --data-raw= --data-urlencode= --json=
      --dump-header= --referer= --form= --form-string= --header= --max-time= --connect-timeout= --output= --range=
      --upload-file= --user= --write-out= --request= --url= --retry= --retry-delay= --retry-max-time= --max-redirs=
      --retry-connrefused --retry-all-errors --max-filesize= --limit-rate= --proto= --tlsv1.2 --tlsv1.3 --cacert=read
      --output-dir= --remote-name-all --remote-header-name`,
    operands: 'text...',
    refine: curl,
    destroys: deletesElsewhere,
  },
  wget: {
    flags: `-46cNqSv -n= -O= -o=write -a=write -P= -t= -T= -U= -w= --quiet --verbose --no-verbose --continue --spider
      --server-response --timestamping --no-clobber --no-check-certificate --show-progress --progress= --tries= --wait=
      --output-document= --output-file=write --directory-prefix= --timeout= --user-agent= --header= --method= --user=
      --password= --post-data= --post-file=read --body-data= --body-file=read --max-redirect= --limit-rate=`,
    operands: 'text...',
    refine: wget,
    destroys: deletesElsewhere,
  },
  'http https xh xhs': { destroys: deletesElsewhere },
  'ping ping6 traceroute': probe('-46anq -c= -i= -s= -t= -w= -W= -m='),
  'dig host nslookup whois': probe('-46ax -t='),
};
