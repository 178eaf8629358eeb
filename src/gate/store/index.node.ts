export { type OpenSqliteOptions, openSqlite, type SqliteFile } from './open.node.js';
export { openSingleUse, type SingleUseFile } from './open-single-use.node.js';
