export { type MemoryWorkspace, type MemoryWorkspaceOptions, memoryWorkspace } from './memory.js';
export type { Entry, EntryType, FileAttributes, FileWrite, Location, Workspace } from './workspace.js';
