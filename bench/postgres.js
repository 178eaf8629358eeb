import { tsImport } from 'tsx/esm/api';

/** A throwaway PostgreSQL server that lasts as long as the process. If none is installed, says so and gives nothing. */
export async function postgresServer() {
  const { findPostgres, startPostgres } = await tsImport('../scripts/postgres/server.ts', import.meta.url);
  if (findPostgres()) return startPostgres();
  console.log('| PostgreSQL is not installed, so its cases were skipped | | | | | |');
}
