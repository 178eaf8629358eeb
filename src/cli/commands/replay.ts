import { systemClock } from '../../core/clock.js';
import { replay } from '../../gate/replay/replay.js';
import type { Differences, ReplayOptions, ReplayReport, Unreplayable } from '../../gate/replay/report.js';
import { createKeyring } from '../../gate/state/keyring.js';
import { Ledger } from '../../gate/state/ledger.js';
import { DAY, HOUR, MINUTE } from '../../gate/time.js';
import { counted, type Io, print, printJson, readArguments, UsageError } from '../command.js';
import { keysFor } from '../key-files.js';
import { POLICY_HELP, POLICY_OPTIONS, policyFrom } from '../policy-options.js';
import { DATABASE_HELP, withStore } from '../store.js';

export const help = `Usage: countersign replay [options] [<database>]

Judges the calls recorded in a store again with a policy file. Prints what would change, grouped by
rule, and what the gate's shadow policy recorded. Nothing runs, and the store is not changed.

  countersign replay gate.db --policy candidate.json --since 7d

${POLICY_HELP}
  --scope <tenant>    Whose calls. Defaults to those without a scope
  --since <time>      Only calls since a date (2027-01-31, in UTC) or for a time back (90m, 12h, 7d)
  --key-file <file>   The file that holds the host's key, if it has one. Repeat it for older keys
  --json              Print what gate.replay gives

${DATABASE_HELP}

Exit codes: 0 no replayed call changes, 1 some do, 2 error.`;

const string = { type: 'string' } as const;
const OPTIONS = { ...POLICY_OPTIONS, scope: string, since: string, 'key-file': { ...string, multiple: true } } as const;
const UNITS = { m: MINUTE, h: HOUR, d: DAY };
const PROGRESS_EVERY_MS = 1000;

const CAUSES: Readonly<Record<Unreplayable, string>> = {
  not_kept: 'not kept for replay: too old, too large, or recorded by an earlier release',
  redacted: 'the policy reads a part that held a secret',
  context: 'a predicate reads a context that was not stored',
  history: 'the verdict depends on earlier calls or results that were not kept',
  disk: 'the verdict depends on files that were not recorded, or --root is not the root that the gate had',
  mode: 'the policy lacks the mode of the conversation',
};

function timeOf(text: string): number {
  const [, count, unit] = /^(\d+)([mhd])$/.exec(text) ?? [];
  if (unit) return Date.now() - Number(count) * UNITS[unit as keyof typeof UNITS];
  // Date.parse takes 31 February for a day in March.
  const [day = '', date] = /^\d{4}-\d\d-(\d\d)/.exec(text) ?? [];
  const time = new Date(day).getUTCDate() === Number(date) ? Date.parse(text) : Number.NaN;
  if (!Number.isNaN(time)) return time;
  throw new UsageError(
    `--since ${text} is not a time. Give a date such as 2027-01-31, or a time back such as 12h or 7d.`,
  );
}

/** Reports on standard error, and only once the work has taken a while. */
function progressOn({ stderr }: Io): ReplayOptions['onProgress'] {
  let shownAt = Date.now();
  return (done, total) => {
    if (Date.now() - shownAt < PROGRESS_EVERY_MS) return;
    shownAt = Date.now();
    print(stderr, `Read ${done} of ${counted(total, 'record')} (${Math.floor((100 * done) / total)}%).`);
  };
}

const oneLine = (text: string): string => text.replace(/\r?\n/g, '⏎');
const deciderOf = (rules: readonly string[]): string => (rules.length > 0 ? oneLine(rules.join(', ')) : 'a default');

function showGroups({ byRule }: Differences): string[] {
  return byRule.flatMap(({ before, after, rulesBefore, rulesAfter, count, examples }) => [
    `${before} -> ${after}  ${counted(count, 'call')}, by ${deciderOf(rulesAfter)} (before: ${deciderOf(rulesBefore)})`,
    ...examples.flatMap(({ at, title, message }, index) => [
      `  ${new Date(at).toJSON()}  ${oneLine(title)}`,
      ...(index === 0 && message ? [`    ${oneLine(message)}`] : []),
    ]),
    ...(count > examples.length ? [`  and ${count - examples.length} more`] : []),
    '',
  ]);
}

function show(report: ReplayReport): string[] {
  const { calls, changed, unreplayable, unreplayableBy, shadow } = report;
  const lines = [
    ...showGroups(report),
    `${changed} of ${counted(calls - unreplayable, 'replayed call')} would change.`,
  ];
  if (unreplayable > 0) lines.push(`${counted(unreplayable, 'call')} could not be replayed:`);
  for (const [cause, count] of Object.entries(unreplayableBy))
    lines.push(`  ${count}  ${CAUSES[cause as Unreplayable]}`);
  if (shadow.calls === 0) return lines;
  const failed = shadow.failed > 0 ? `, and failed on ${shadow.failed}` : '';
  const summary = `The shadow differed on ${shadow.changed} of ${counted(shadow.calls, 'call')}${failed}.`;
  return [...lines, '', 'What the shadow recorded:', '', ...showGroups(shadow), summary];
}

export async function run(args: readonly string[], io: Io): Promise<number> {
  const { values, positionals } = readArguments(args, OPTIONS, 1);
  const [file] = positionals;
  const since = values.since === undefined ? undefined : timeOf(values.since);
  const { policy, files } = policyFrom(values, io);
  if (files.length === 0) throw new UsageError('There is no policy file here. Name the candidate with --policy.');
  const { scope = '', 'key-file': keyFiles = [] } = values;
  return withStore(file, io, async (store) => {
    // A misspelt scope must not pass for one in which nothing changes.
    if ((await store.records(scope, { limit: 1 })).length === 0)
      throw new UsageError('No calls are recorded there. For a tenant, give --scope.');
    const keys = await keysFor(store, keyFiles, io);
    const ledger = new Ledger(store, keys && createKeyring(keys), systemClock);
    const report = await replay(ledger, policy, { scope, since, onProgress: progressOn(io) });
    if (values.json) printJson(io.stdout, report);
    else print(io.stdout, ...show(report));
    return report.changed > 0 ? 1 : 0;
  });
}
