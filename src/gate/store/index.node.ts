export { type OpenSqliteOptions, openSqlite, type SqliteFile } from './open.node.js';
