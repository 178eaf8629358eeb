export type { DiffHunk, DiffLine, FileDiff } from './diff.js';
export type { ListedFile, Listing } from './list.js';
export type { FileText } from './read.js';
export type { SearchMatch, SearchResult } from './search.js';
