export {
  type Bookmark,
  type BookmarkResult,
  type BookmarkStatus,
  bookmarkFolder,
  checkBookmark,
  liesWithin,
} from './bookmark.node.js';
export { type NodeWorkspaceOptions, nodeWorkspace } from './disk.node.js';
