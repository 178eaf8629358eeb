import { READ } from '../../access.js';
import type { Call } from '../../call.js';
import type { Arguments } from '../../given-arguments.js';
import type { BuiltIn, BuiltIns } from '../../grammar.js';
import { onlyReads } from '../../languages/queries.js';
import { startOf, type Value } from '../../value.js';
import { fetches, reads } from './describe.js';

/** Returns an objection unless all the statements, or else the client's input, certainly only read. */
function mayWrite(statements: readonly Value[], call: Call): string | false {
  const texts = statements.length > 0 ? statements : [call.launch.stdin];
  return !texts.every((text) => typeof text === 'string' && onlyReads(text)) && 'its SQL may change something';
}

/** A client that takes statements with `statementFlags`. With `--version` or `--list`, it runs none. */
function sqlClient(flags: string, statementFlags: string): BuiltIn {
  const objection = (args: Arguments, call: Call): string | false => {
    const statements = args.values(statementFlags);
    return !(statements.length === 0 && args.has('-V --version -l --list')) && mayWrite(statements, call);
  };
  return { ...fetches(`-V --version ${flags}`, objection), queries: 'sql' };
}

/** Without `-readonly`, sqlite3 creates a file that is missing, even for a query. */
function sqliteMayWrite(args: Arguments, call: Call): string | false {
  const [file = '', ...statements] = args.operands;
  if (call.args.length === 1 && args.has('--version -version')) return false;
  if (!args.has('-readonly --readonly') || startOf(file).startsWith('file:'))
    return 'it opens the database for writing';
  call.touch(READ, file);
  return mayWrite(statements, call);
}

const REDIS_READS =
  /^(?:ping|info|dbsize|m?get|keys|[hsz]?scan|exists|type|p?ttl|h(?:get|getall|keys|len)|l(?:len|range)|smembers|scard|z(?:card|range))$/i;

/** Database clients and migration tools. */
export const DATABASES: BuiltIns = {
  psql: sqlClient(
    `-AlqtwxX -c= -d= -h= -p= -U= -F= --command= --dbname= --host= --port= --username= --list --csv --no-align --quiet
      --tuples-only --expanded --no-psqlrc --no-password`,
    '-c --command',
  ),
  'mysql mariadb': sqlClient(
    '-BNst -e= -D= -h= -P= -u= -p=? --execute= --database= --host= --port= --user= --password=? --batch --table',
    '-e --execute',
  ),
  sqlite3: {
    ...reads('--version -version -readonly --readonly -header -column -csv -json -line -table -box', sqliteMayWrite),
    style: 'words',
    queries: 'sql',
  },
  'duckdb sqlcmd sqlplus cqlsh clickhouse clickhouse-client cockroach snowsql pgcli mycli usql': { queries: 'sql' },
  turso: { irreversible: ['* destroy'], queries: 'sql' },
  'redis-cli valkey-cli': {
    ...fetches('-h= -p= -n= --raw', ({ operands: [name] }) =>
      typeof name === 'string' && REDIS_READS.test(name) ? undefined : 'its command may change something',
    ),
    style: 'ordered',
    queries: 'redis',
  },
  'mongosh mongo': { queries: 'mongo' },
  'dropdb dropuser pg_dropcluster pg_resetwal': { irreversible: true },
  pg_restore: { irreversible: ['-c|--clean'] },
  mongorestore: { irreversible: ['--drop !--dryRun'] },
  'mysqladmin mariadb-admin': { irreversible: ['drop|shutdown'] },
  'kafka-topics kafka-topics.sh': { irreversible: ['--delete'] },
  'rabbitmqctl rabbitmqadmin': { irreversible: ['purge*|delete*|reset|force_reset'] },
  etcdctl: { irreversible: ['del|rm', '* delete|remove'] },

  // Migrating forwards is everyday work. Resetting and rolling back drop tables.
  prisma: { irreversible: ['migrate reset', 'db push --force-reset|--accept-data-loss'], queries: 'sql' },
  'rails rake': {
    irreversible: [
      '... db:drop*|db:reset*|db:purge*|db:truncate_all|db:rollback*|db:setup*|db:schema:load*|db:structure:load|db:seed:replant|db:migrate:reset|db:migrate:down*|db:migrate:redo*|release',
      '... VERSION=0',
      'runner|r *.delete_all*|*.destroy_all*',
    ],
    printsSecrets: ['credentials:show'],
  },
  'manage.py django-admin django': { irreversible: ['flush|reset_db|reset_schema', 'migrate * zero !--plan'] },
  alembic: { irreversible: ['downgrade !--sql'] },
  flask: { irreversible: ['db downgrade !--sql'] },
  artisan: { irreversible: ['migrate:fresh|db:wipe', 'migrate:reset|migrate:refresh|migrate:rollback !--pretend'] },
  console: {
    irreversible: [
      'doctrine:database:drop|doctrine:schema:drop --force|-f',
      'doctrine:fixtures:load !--append',
      'doctrine:migrations:migrate prev|first !--dry-run',
      'doctrine:migrations:execute --down !--dry-run',
    ],
  },
  knex: { irreversible: ['migrate:rollback|migrate:down'] },
  'sequelize sequelize-cli': { irreversible: ['db:drop|db:migrate:undo*|db:seed:undo*'] },
  'typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm': {
    irreversible: ['schema:drop|migration:revert'],
    queries: 'sql',
  },
  'mikro-orm mikro-orm-esm': { irreversible: ['migration:down|migration:fresh', 'schema:drop|schema:fresh -r|--run'] },
  'drizzle-kit': { irreversible: ['push --force', 'drop'] },
  flyway: { irreversible: ['... clean|undo'] },
  liquibase: {
    irreversible: [
      'drop-all|dropAll|rollback|rollback-count|rollbackCount|rollback-to-date|rollbackToDate|rollback-one-changeset|rollbackOneChangeSet|rollback-one-update|rollbackOneUpdate',
    ],
  },
  'dbmate migrate': { irreversible: ['drop|down|rollback'] },
  // A driver and a connection string may come first.
  goose: { irreversible: ['... down|down-to|redo|reset'] },
  atlas: { irreversible: ['schema clean', 'migrate down !--dry-run', '* delete'] },
  wp: { irreversible: ['db reset|drop|clean|import', 'site empty|delete'], queries: 'sql' },
  'diesel sqlx': { irreversible: ['database drop|reset', 'migration|migrate revert|redo !--dry-run'] },
};
